// The test files that take longest, slowest first, without `.test.ts`.

/** These need only Node, but would not fit in the 90 s of `npm test`. They are `npm run test:long`. */
export const LONG = [
  'simulation/seeds',
  'verify/verify',
  'simulation/planted-bugs',
  'monitor/properties',
  'verify/trace',
  'verify/simulation',
  'monitor/lists',
  'pipeline/partition-monitor',
  'monitor/readers',
  'pipeline/set-aside',
];

export const SLOW_SYSTEM = [
  'system/crash',
  'system/cluster',
  'system/install',
  'system/kafka-topics',
  'system/security',
  'system/help-examples',
];

export const pathOf = (name) => `/test/${name}.test.ts`;
