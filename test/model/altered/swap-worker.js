// Does one share of the work on a build from swap-operands.js.
import { resolve } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';

const { root, share, shares, trials } = workerData;
let swapped;
/** The switches whose swap would have given another value, since they were last taken. */
const sensitive = new Set();
globalThis.operate = (name, operation, left, right) => {
  if (name === swapped) return operation(right, left);
  const value = operation(left, right);
  if (!trials && !Object.is(value, operation(right, left))) sensitive.add(name);
  return value;
};

const load = (file) => import(resolve(root, file));
const { RUNNERS } = await load('machines/runtime/runner.js');
const { configSchema } = await load('schemas/config.js');
const { boundedRunner, firstBreak, withinBudget } = await load('services/verify/mutants.js');
const { Observer } = await load('services/verify/observer.js');
const { BOUNDS, scenariosOf } = await load('services/verify/scenarios.js');
const { checkScenarios, groupsOf } = await load('services/verify/verify.js');

const config = configSchema.parse({});
const { maxStates } = BOUNDS.default;
const isOwn = (_, place) => place % shares === share;

/** Each scenario's result, whose `taken` also names the switches that it is sensitive to. */
function survey() {
  const { react } = Observer.prototype;
  // Scenarios share the observer's steps, and `taken` is what is kept of each.
  Observer.prototype.react = function (...args) {
    sensitive.clear();
    const reaction = react.apply(this, args);
    for (const name of sensitive) this.taken.push({ source: { id: '' }, guard: name });
    return reaction;
  };
  return groupsOf(scenariosOf(BOUNDS.default, config))
    .filter(isOwn)
    .flatMap((group) => [...checkScenarios(group, config, RUNNERS, maxStates)]);
}

function tryEach() {
  const runners = Object.fromEntries(
    Object.keys(RUNNERS).map((name) => [name, boundedRunner(name)]),
  );
  return trials.filter(isOwn).map(({ name, results, budget }) => {
    swapped = name;
    const caught = firstBreak(withinBudget(results, budget), config, runners, maxStates);
    return { name, ...caught };
  });
}

parentPort.postMessage(trials ? tryEach() : survey());
