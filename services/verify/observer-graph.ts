// The observer's states, and its steps between them. Scenarios that differ only in their fault share
// most of these, so each is computed once.
import { createHash } from 'node:crypto';
import type { AnyTransitionDefinition } from 'xstate';
import { objectsOf } from '../../machines/model/objects.js';
import { firstWorld, type Scenario, situationOf } from '../../machines/model/scenario.js';
import type { Reaction } from '../../machines/model/transition.js';
import type { Runners } from '../../machines/runtime/runner.js';
import type { MonitorConfig } from '../../schemas/config.js';
import { type Feed, firstFeed, type Input } from './feed.js';
import { Observer } from './observer.js';

export interface Observed {
  id: number;
  hasBacklog: boolean;
  steps: Map<string, Outcome>;
  /** How to get here again: from the state before, or, where a search branches, from saved rows. */
  origin: { from: Observed; input: Input } | { feed: Feed; rows: string };
  /** The first state that was found to be equal to it, which may be itself. */
  canonical?: Observed;
}

interface Outcome {
  next: Observed;
  reaction: Reaction;
  taken: AnyTransitionDefinition[];
}

export class ObserverGraph {
  readonly first: Observed;
  private readonly byKey = new Map<string, Observed>();
  private size = 0;
  /** One observer runs on for as long as the search follows it. */
  private observer: Observer;
  private at: Observed;

  constructor(
    scenario: Scenario,
    private readonly config: MonitorConfig,
    private readonly runners: Runners,
  ) {
    this.observer = new Observer(firstFeed(scenario), config, runners);
    const { feed } = this.observer;
    this.observer.take(feed.start(objectsOf(situationOf(scenario, firstWorld()))));
    this.first = this.arrive({ feed: feed.copy(), rows: this.observer.save() });
    this.at = this.first;
  }

  private arrive(origin: Observed['origin']): Observed {
    const hasBacklog = this.observer.feed.backlog.length > 0;
    return { id: this.size++, hasBacklog, steps: new Map(), origin };
  }

  private moveTo(state: Observed): void {
    if (this.at === state) return;
    const { origin } = state;
    if ('rows' in origin)
      this.observer = new Observer(origin.feed.copy(), this.config, this.runners, origin.rows);
    else {
      this.moveTo(origin.from);
      this.observer.react(origin.input);
    }
    this.at = state;
  }

  /**
   * Two states are merged only if the monitor's rows and the feed are the same text, times included.
   * A state is restored from that very text, so nothing that it depends on can be left out of its key.
   */
  canonical(state: Observed): Observed {
    if (state.canonical) return state.canonical;
    this.moveTo(state);
    const [rows, { feed }] = [this.observer.save(), this.observer];
    const key = createHash('sha1').update(rows).update(JSON.stringify(feed)).digest('base64');
    state.canonical = this.byKey.get(key) ?? state;
    if (state.canonical === state) {
      state.origin = { feed: feed.copy(), rows };
      this.byKey.set(key, state);
    }
    return state.canonical;
  }

  /** `label` is the input as text. */
  step(from: Observed, input: Input, label: string): Outcome {
    let outcome = from.steps.get(label);
    if (!outcome) {
      this.moveTo(from);
      this.observer.taken.length = 0;
      const reaction = this.observer.react(input);
      this.at = this.arrive({ from, input });
      outcome = { next: this.at, reaction, taken: this.observer.taken.splice(0) };
      from.steps.set(label, outcome);
    }
    return outcome;
  }
}
