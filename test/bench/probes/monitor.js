// Times the monitor on the facts of a file: `node monitor.js FILE engine|actors`.
//
// With `actors`, the same monitor sends its facts and timers to one live XState actor for each
// chart instance. Nothing else differs, so the findings are the same.
import { createHash } from 'node:crypto';
import { monitorConfigSchema } from '../../../dist/schemas/config.js';
import { readInputs } from '../../../dist/services/ingest/files.js';
import { CHARTS } from '../../../dist/services/monitor/judge.js';
import { Monitor } from '../../../dist/services/monitor/monitor.js';
import { asLiveActors } from '../../monitor/live-actors.js';

const [path, runner] = process.argv.slice(2);
const facts = [];
const { batches } = readInputs([path], { cluster: 'default', onUnreadable: console.error });
for await (const batch of batches) facts.push(...batch);

const charts = runner === 'actors' ? asLiveActors(CHARTS) : CHARTS;
const monitor = new Monitor('default', monitorConfigSchema.parse({}), [], charts);
const changes = [];
const startedAt = performance.now();
for (const fact of facts) changes.push(...monitor.apply(fact));
const ms = performance.now() - startedAt;
const findings = createHash('sha256').update(JSON.stringify(changes)).digest('hex');
console.log(JSON.stringify({ facts: facts.length, changes: changes.length, findings, ms }));
