import { ChartEvents } from '../../services/library/chart-events.js';
import { MEANINGS } from './meanings.js';
import { STORIES } from './stories.js';

export const triggerOf = ({ delay, guard }) => delay ?? guard;
export const nameOf = (each) => `${each.source.id} ${triggerOf(each)}`;

/** What the charts did while `play` ran. */
export function watch(play) {
  const seen = { events: [], taken: [], untrue: [] };
  const events = new ChartEvents({ onEvent: (event) => seen.events.push(event) });
  const reconciled = ({ steps }) => {
    for (const [instance, { transitions }] of steps) {
      seen.taken.push(...transitions);
      for (const each of transitions)
        if (MEANINGS[each.guard]?.(instance) === false) seen.untrue.push(nameOf(each));
    }
  };
  play([events, { reconciled }]);
  events.flush();
  return seen;
}

export const stories = Object.entries(STORIES).map(([title, story]) => ({
  ...story,
  title,
  ...watch((observers) => story.tell({ observers }).tenMinutesOn()),
}));
