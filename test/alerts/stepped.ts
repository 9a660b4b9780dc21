import { afterEach, jest } from '@jest/globals';
import { AlertmanagerSink } from '../../services/server/alerts/alertmanager.js';
import { outbox } from './outbox.js';

const MINUTE_MS = 60_000;

afterEach(() => {
  jest.restoreAllMocks();
});

/** Replicas driven round by round, on a wall clock that the test moves. */
export async function stepped(replicas = 1, settings = {}) {
  const urls = Array.from({ length: replicas }, (_, index) => `http://127.0.0.1:${index + 1}`);
  const box = await outbox({
    ...settings,
    alertmanager: { urls, resendInterval: '1m' },
    http: { externalUrl: 'https://volstate.example/fleet/' },
  });
  let now = Date.parse('2030-01-01T00:00:00Z');
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  const announcedAt = new Map();
  const replica = (name) => {
    const sent = [];
    const post = async (alerts) => {
      sent.push(...alerts);
      return 'accepted';
    };
    const sink = new AlertmanagerSink(name, post, box, announcedAt);
    return async (minutesLater = 0) => {
      now += minutesLater * MINUTE_MS;
      await sink.deliver(await box.store.undelivered(name, 100));
      const minutesLeft = (alert) => (Date.parse(alert.endsAt) - now) / MINUTE_MS;
      return sent.splice(0).map((alert) => ({ ...alert, minutesLeft: minutesLeft(alert) }));
    };
  };
  const rounds = box.sinks.map(replica);
  await Promise.all(rounds.map((round) => round()));
  return { ...box, round: rounds[0], rounds, restarted: () => replica(box.sinks[0]) };
}
