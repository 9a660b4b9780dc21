// A List taken while the model rests on a fault, read as `check` reads a file.
import { writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { objectsOf } from '../../machines/model/objects.js';
import { firstWorld, situationOf } from '../../machines/model/scenario.js';
import { movesOf } from '../../machines/model/world.js';
import { readInputs } from '../../services/ingest/files.js';
import { firstFeed, inputOf } from '../../services/verify/feed.js';
import { BOUNDS, scenarioName, scenariosOf } from '../../services/verify/scenarios.js';
import { config, findingsOf } from '../monitor/support.js';
import { scratch } from '../pipeline/program.js';

/** Takes each of these moves as soon as the cluster has rested, and lists what is left. */
async function snapshotAfter(name, plot) {
  const scenario = scenariosOf(BOUNDS.default, config).find((each) => scenarioName(each) === name);
  const feed = firstFeed(scenario);
  let world = firstWorld();
  feed.start(objectsOf(situationOf(scenario, world)));
  const take = (move) => {
    feed.now += 1000;
    feed.step(inputOf(scenario, world, move));
    world = move.next;
  };
  for (const story of plot) {
    take(movesOf(scenario, world).find(({ steps }) => steps[0].story.startsWith(story)));
    while (!world.rested) take(movesOf(scenario, world).find((move) => move.is !== 'user'));
  }
  const path = scratch('list.json');
  writeFileSync(path, JSON.stringify({ kind: 'List', apiVersion: 'v1', items: feed.api.list() }));
  const facts = [];
  for await (const batch of readInputs([path], {
    cluster: 'default',
    onUnreadable: (_, reason) => facts.push(reason),
  }).batches)
    facts.push(...batch);
  return findingsOf(facts).map(({ rule }) => rule);
}

const STARTED = ['the claim is created', 'web-1 is created'];

test('a running pod, and one that has gone, show nothing', async () => {
  expect(await snapshotAfter('rwo, no fault, in-order', STARTED)).toEqual([]);
  expect(await snapshotAfter('rwo, no fault, in-order', [...STARTED, 'web-1 is deleted'])).toEqual(
    [],
  );
});

test("a controller's word that it deleted a pod does not outweigh the pod in the List", async () => {
  expect(
    await snapshotAfter('rwo, node-dies, in-order', [
      ...STARTED,
      'the first node dies',
      'web-1 is deleted',
    ]),
  ).toEqual(['teardown-stalled']);
});
