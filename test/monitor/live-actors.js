// Runs charts as XState usually does: one live actor for each instance.
import { createActor } from 'xstate';

function withActors(chart) {
  const actors = new WeakMap();
  let actions = [];
  const note =
    (type) =>
    (_, { rule }) =>
      actions.push({ type, rule });
  const machine = chart.machine.provide({
    actions: { raise: note('raise'), resolve: note('resolve') },
  });
  /** An instance that took over another's state in a merge starts a new actor there. */
  function actorOf(instance, facts) {
    const known = actors.get(instance);
    if (known && known.value === instance.value) return known;
    const value = JSON.parse(instance.value ?? '{}');
    const actor = createActor(machine, {
      snapshot: machine.resolveState({ value, context: facts }),
    });
    // The monitor keeps the deadlines, on event time.
    Object.assign(actor.system.scheduler, {
      schedule: (_source, _target, _event, _delayMs, event) =>
        actions.push({ type: 'startTimer', event }),
      cancel: (_source, event) => actions.push({ type: 'cancelTimer', event }),
    });
    const live = { actor: actor.start(), value: instance.value };
    actors.set(instance, live);
    return live;
  }
  function decide(instance, facts, timerEvent) {
    const live = actorOf(instance, facts);
    const before = live.actor.getSnapshot();
    actions = [];
    live.actor.send(timerEvent ? { type: timerEvent } : { type: 'observed', facts });
    const after = live.actor.getSnapshot();
    if (actions.length === 0 && after._nodes.every((node) => before._nodes.includes(node)))
      return { value: live.value, actions, transitions: [] };
    live.value = JSON.stringify(after.value);
    // The monitor asks only whether there was one.
    return { value: live.value, actions, transitions: [null] };
  }
  return { ...chart, decide };
}

export const asLiveActors = (charts) =>
  Object.fromEntries(Object.entries(charts).map(([name, chart]) => [name, withActors(chart)]));
