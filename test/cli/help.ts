import { execFileSync } from 'node:child_process';
import { BIN } from './package.js';

const helpOf = (args: string[]) =>
  execFileSync(process.execPath, [BIN, ...args, '--help'], { encoding: 'utf8' });

/** Every command that the program's help lists. */
export const commandNames = () =>
  [.../^Commands:\n(.*?)\n\n/ms.exec(helpOf([]))[1].matchAll(/^ {2}([\w-]+)/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'help');

/** The command lines under "Examples:" in the help of a command, or of the program. */
export const examplesOf = (...command: string[]) =>
  (helpOf(command).split('\nExamples:\n')[1] ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
