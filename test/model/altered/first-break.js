// Prints the first property that the default scenarios break in the build at argv[2].
// argv[3] is a pattern for the scenarios' names.
import { resolve } from 'node:path';

const [root, pattern] = process.argv.slice(2);
const load = (file) => import(resolve(root, file));
const { RUNNERS } = await load('machines/runtime/runner.js');
const { configSchema } = await load('schemas/config.js');
const { firstBreak } = await load('services/verify/mutants.js');
const { BOUNDS, scenarioName, scenariosOf } = await load('services/verify/scenarios.js');

const config = configSchema.parse({});
const scenarios = scenariosOf(BOUNDS.default, config).filter((each) =>
  new RegExp(pattern).test(scenarioName(each)),
);
console.log(JSON.stringify(firstBreak(scenarios, config, RUNNERS, BOUNDS.default.maxStates) ?? {}));
