// Runs a run again on one fresh monitor, and tells it as a story and as a watch stream.
import type { Json } from '../../machines/model/manifests.js';
import { objectsOf } from '../../machines/model/objects.js';
import { remember, type Violation, violationIn } from '../../machines/model/properties.js';
import { firstWorld, type Move, type Scenario, type Told } from '../../machines/model/scenario.js';
import { NO_MEMORY, type Reaction } from '../../machines/model/transition.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { formatDuration } from '../../schemas/duration.js';
import type { VolumeRule } from '../../schemas/rules.js';
import { firstFeed, type Input, inputOf, START_AT } from './feed.js';
import { Observer } from './observer.js';
import { scenarioName } from './scenarios.js';

export interface ToldStep extends Told {
  at: number;
  isViolation?: true;
}

export class Retelling {
  readonly steps: ToldStep[] = [];
  readonly records: Json[];
  private readonly observer: Observer;

  constructor(
    setting: Pick<Scenario, 'profile' | 'graceMs' | 'delivery'>,
    config: MonitorConfig,
    runners: Runners,
  ) {
    this.observer = new Observer(firstFeed(setting), config, runners);
    const objects = objectsOf({ cluster: firstWorld().cluster, profile: setting.profile });
    const delivered = this.observer.feed.start(objects);
    this.observer.take(delivered);
    this.records = delivered.map(({ record }) => record);
  }

  tell(told: Told[], input: Input, isViolation = false): Reaction {
    const startAt = this.observer.feed.now;
    const reaction = this.observer.react(input, (delivered) =>
      this.records.push(...delivered.map(({ record }) => record)),
    );
    const endAt = this.observer.feed.now;
    const steps = told.map(({ component, story }): ToldStep => {
      if (component !== 'time') return { at: endAt, component, story };
      return { at: startAt, component, story: `${story} (${formatDuration(endAt - startAt)})` };
    });
    const said = (at: number, story: string): number =>
      steps.push({ at, component: 'volstate', story });
    for (const { rule, subjects, afterMs } of reaction.raised)
      said(startAt + Math.max(0, afterMs), ['raises', rule, ...subjects].join(' '));
    for (const { rule, resolution, afterMs } of reaction.resolved)
      said(startAt + Math.max(0, afterMs), `ends ${rule} as ${resolution}`);
    this.steps.push(...steps.sort((a, b) => a.at - b.at));
    const marked = steps.find(({ story }) => story.startsWith('raises')) ?? steps[0];
    if (isViolation && marked) marked.isViolation = true;
    return reaction;
  }
}

export const storyOf = (steps: ToldStep[]): string[] =>
  steps.map(
    ({ at, component, story, isViolation }) =>
      `${formatDuration(at - START_AT).padStart(6)}  ${component}: ${story}${isViolation ? '  <- violation' : ''}`,
  );

export interface Counterexample extends Violation {
  scenario: string;
  story: string[];
  /** False if a monitor that was never saved and restored does not fail on this run. */
  isReproduced: boolean;
  /** The rule that its last step raises. */
  rule?: VolumeRule;
  steps: ToldStep[];
  records: Json[];
  /** The monitor's timeouts in this scenario. */
  config: MonitorConfig;
}

export function retell(
  scenario: Scenario,
  config: MonitorConfig,
  runners: Runners,
  violation: Violation,
  moves: Move[],
): Counterexample {
  const retelling = new Retelling(scenario, config, runners);
  let [world, memory] = [firstWorld(), NO_MEMORY];
  let last: Violation | undefined;
  let rule: VolumeRule | undefined;
  for (const move of moves) {
    const input = inputOf(scenario, world, move);
    const reaction = retelling.tell(move.steps, input, move === moves.at(-1));
    const transition = { scenario, world, move, reaction, memory };
    [last, memory, world] = [violationIn(transition), remember(transition), move.next];
    rule = reaction.raised[0]?.rule;
  }
  const { steps, records } = retelling;
  return {
    ...violation,
    scenario: scenarioName(scenario),
    story: storyOf(steps),
    isReproduced: last?.property === violation.property,
    rule,
    steps,
    records,
    config,
  };
}
