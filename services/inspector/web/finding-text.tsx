// What a finding's row and its card both say.

import type { VNode } from 'preact';
import { SECOND_MS } from '../../../schemas/duration.js';
import type { Resolution } from '../../../schemas/finding.js';
import type { FindingBrief } from '../../../schemas/inspector.js';
import { formatDuration, someNames } from './format.js';

export const RESOLUTIONS: Record<Resolution, string> = {
  recovered: 'Recovered',
  gone: 'Its subject was deleted',
  merged: 'Merged into another finding',
  expired: 'Expired with no sign of recovery',
};

/** How long it has lasted by its cluster's clock, or did last; null if the input does not say. */
export function lasted(finding: FindingBrief, clock: string | null): string | null {
  const { since, lastedSeconds } = finding;
  const until = finding.status === 'open' ? clock : finding.resolvedAt;
  const lastedMs =
    since && until ? Date.parse(until) - Date.parse(since) : (lastedSeconds ?? 0) * SECOND_MS;
  return lastedMs > 0 ? formatDuration(lastedMs) : null;
}

export function holders({ heldBy }: FindingBrief): { kind: string; name: string }[] {
  if (!heldBy) return [];
  const { node, instance, pods } = heldBy;
  return [
    { kind: 'node', name: node ?? '' },
    { kind: 'instance', name: instance === node ? '' : (instance ?? '') },
    { kind: pods.length > 1 ? 'pods' : 'pod', name: someNames(pods) },
  ].filter(({ name }) => name !== '');
}

/** A line would break at a name's hyphens, and `node-` over `b-30` is hard to read. */
export const withWholeNames = (text: string): (string | VNode)[] =>
  text
    .split(/( )/)
    .map((word) => (word.includes('-') ? <span class="whole-name">{word}</span> : word));
