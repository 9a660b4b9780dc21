// Kubelet's SetUp and TearDown lines, as `journalctl -o json` gives them.
import { z } from 'zod';
import type { Envelope, Fact } from '../../schemas/fact.js';
import { malformed, type Shape } from './reading.js';
import { report } from './reports.js';

const entrySchema = z.object({
  __REALTIME_TIMESTAMP: z.string().regex(/^\d{1,17}$/),
  _HOSTNAME: z.string().optional(),
  MESSAGE: z.string(),
});

const OPERATION =
  /\] (?<operation>MountVolume\.SetUp|UnmountVolume\.TearDown) (?<outcome>succeeded|failed) for volume /;

function lineFacts(text: string, node: string | undefined, envelope: Envelope): Fact[] {
  const { operation, outcome } = OPERATION.exec(text)?.groups ?? {};
  const uniqueName = /"(kubernetes\.io\/[^"]+)"/.exec(text)?.[1];
  const uid = /\(UID: "([^"]+)"\)/.exec(text)?.[1];
  if (!operation || !uniqueName || !uid) return [];
  const step = operation === 'MountVolume.SetUp' ? 'mount' : 'unmount';
  const proof = { step, outcome: outcome === 'failed' ? 'failed' : 'succeeded', text } as const;
  return [report({ envelope, via: 'log' }, proof, { volume: { uniqueName }, pod: { uid }, node })];
}

export const journalShape: Shape = {
  fits: (value) => '__REALTIME_TIMESTAMP' in value,
  read(value) {
    const { data: entry, error } = entrySchema.safeParse(value);
    if (error) return malformed(error);
    const observedAt = Math.floor(Number(entry.__REALTIME_TIMESTAMP) / 1000);
    return {
      observedAt,
      contentAt: () => observedAt,
      facts: (envelope) => lineFacts(entry.MESSAGE, entry._HOSTNAME, envelope),
    };
  },
};
