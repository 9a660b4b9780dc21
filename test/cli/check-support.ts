import { spawnSync } from 'node:child_process';

export const MAIN = 'dist/bundle/command/volstate.js';
export const HEALTHY = 'test/fixtures/recordings/healthy-move.jsonl';
export const STUCK = 'test/fixtures/recordings/stage-fails.jsonl';

export const volstate = (args, input = '') =>
  spawnSync(process.execPath, [MAIN, ...args], { input, encoding: 'utf8' });
