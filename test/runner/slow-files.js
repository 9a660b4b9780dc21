// The test files that take longest, slowest first, without `.test.ts`.

/** These need only Node, but would not fit in the 90 s of `npm test`. They are `npm run test:long`. */
export const LONG = [
  'verify/verify',
  'verify/simulation',
  'simulation/seeds',
  'monitor/properties',
  'verify/trace',
  'pipeline/partition-monitor',
  'pipeline/serve-files',
  'monitor/lists',
  'cli/output',
  'monitor/readers',
  'http/inspector-api',
  'cli/check-edges',
  'charts/paths',
  'charts/plain-actors',
  'history/frames',
  'collector/commands',
  'simulation/planted-bugs',
  'pipeline/set-aside',
  'verify/races',
  'ingest/thread',
  'preflight/command',
  'cli/in-progress',
  'preflight/drains',
  'monitor/cost',
  'inspector/xstate-tooling',
  'http/history-api',
  'cli/loading',
  'ingest/quiet',
];

export const SLOW_SYSTEM = [
  'system/crash',
  'system/install',
  'system/help-examples',
  'system/cluster',
  'system/security',
  'system/kafka-topics',
];

export const pathOf = (name) => `/test/${name}.test.ts`;
