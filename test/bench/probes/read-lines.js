// The baseline for `check`: `read-lines.js FILE [parse]` prints how many lines it read.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

const [path, parse] = process.argv.slice(2);
let records = 0;
createInterface({ input: createReadStream(path), crlfDelay: Infinity })
  .on('line', (line) => {
    if (parse) JSON.parse(line);
    records++;
  })
  .on('close', () => console.log(JSON.stringify({ records })));
