// The test files that take longest, slowest first, without `.test.ts`.

/** These need only Node, but would not fit in the 90 s of `npm test`. They are `npm run test:long`. */
export const LONG = [
  'verify/simulation',
  'simulation/seeds',
  'collector/commands',
  'verify/verify',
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
  'system/cluster',
  'system/kafka-topics',
  'system/security',
  'system/cluster-commands',
  'system/help-examples',
  'system/upgrade',
  'system/kafka',
  'system/cluster-access',
  'system/kafka-log',
  'system/kafka-outage',
];

export const pathOf = (name) => `/test/${name}.test.ts`;
