// Tells a run that breaks a property as a story, and writes it as a watch stream.

import type { Json } from '../../machines/model/manifests.js';
import { objectsOf } from '../../machines/model/objects.js';
import {
  type Memory,
  remember,
  type Violation,
  violationIn,
} from '../../machines/model/properties.js';
import { firstWorld, type Move, type Scenario, situationOf } from '../../machines/model/world.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { formatDuration } from '../../schemas/duration.js';
import { firstFeed, inputOf, START_AT } from './explore.js';
import { Observer } from './observer.js';
import { scenarioName } from './scenarios.js';

export interface Counterexample extends Violation {
  scenario: string;
  story: string[];
  /** False if a fresh monitor does not fail on this run: the state key is then too coarse. */
  isReproduced: boolean;
  records: Json[];
}

/** Runs the moves again on one monitor, with no states merged. */
export function retell(
  scenario: Scenario,
  config: MonitorConfig,
  runners: Runners,
  violation: Violation,
  moves: Move[],
): Counterexample {
  const observer = new Observer(firstFeed(scenario), config, runners);
  let world = firstWorld();
  let memory: Memory = { raised: [], recent: [] };
  let last: Violation | undefined;
  const delivered = observer.feed.start(objectsOf(situationOf(scenario, world)));
  observer.take(delivered);
  const story: string[] = [];
  for (const move of moves) {
    const time = formatDuration(observer.feed.now - START_AT).padStart(6);
    story.push(`${time}  ${move.story}${move.passMs ? ` (${formatDuration(move.passMs)})` : ''}`);
    const reaction = observer.react(inputOf(scenario, world, move), (records) =>
      delivered.push(...records),
    );
    const said = (text: string): number => story.push(`${' '.repeat(10)}volstate: ${text}`);
    for (const { rule, subjects } of reaction.raised) said(`raises ${rule} ${subjects.join(' ')}`);
    for (const { rule, resolution } of reaction.resolved) said(`ends ${rule} as ${resolution}`);
    const transition = { scenario, world, move, reaction, memory };
    [last, memory, world] = [violationIn(transition), remember(transition), move.next];
  }
  const isReproduced = last?.property === violation.property;
  return {
    ...violation,
    scenario: scenarioName(scenario),
    story,
    isReproduced,
    records: delivered.map(({ record }) => record),
  };
}
