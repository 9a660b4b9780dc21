import type { ComponentChildren, VNode } from 'preact';
import type { Severity } from '../../../schemas/finding.js';
import type { Stage } from '../../../schemas/inspector.js';
import './badges.css';
import { words } from '../diagram/layout-text.js';

export type Tone = Severity | 'good' | 'busy' | 'idle' | 'absent';

/** Each tone has an outline of its own, on a 12 by 12 grid. */
const SHAPES: Record<Tone, string> = {
  critical: 'M3.5 0h5L12 3.5v5L8.5 12h-5L0 8.5v-5zM5.2 2.5v4.5h1.6V2.5zm0 5.5v1.6h1.6V8z',
  warning: 'M6 .5 12 11.5H0zM5.3 4.5v3.5h1.4V4.5zm0 4.3v1.4h1.4V8.8z',
  info: 'M6 0a6 6 0 1 0 0 12A6 6 0 0 0 6 0M5.2 2.4h1.6V4H5.2zm0 2.6h1.6v4.6H5.2z',
  good: 'M10.3 1.7 11.7 3 4.6 10.5.3 6.2l1.4-1.4 2.9 2.9z',
  busy: 'M2 1l9 5-9 5z',
  idle: 'M6 1a5 5 0 1 0 0 10A5 5 0 0 0 6 1m0 1.7a3.3 3.3 0 1 1 0 6.6 3.3 3.3 0 0 1 0-6.6',
  absent: 'M1 5h10v2H1z',
};

const STAGE_TONES: Record<Stage, Tone> = {
  stuck: 'warning',
  provisioning: 'busy',
  attaching: 'busy',
  mounting: 'busy',
  unmounting: 'busy',
  detaching: 'busy',
  resizing: 'busy',
  deleting: 'busy',
  mounted: 'good',
  attached: 'good',
  bound: 'idle',
  waitingForConsumer: 'idle',
  released: 'idle',
  unknown: 'absent',
  gone: 'absent',
};

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      <svg viewBox="0 0 12 12" aria-hidden="true">
        <path d={SHAPES[tone]} fill-rule="evenodd" />
      </svg>
      {children}
    </span>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }): VNode {
  return <Badge tone={severity}>{severity}</Badge>;
}

export function StageBadge({ stage }: { stage: Stage }): VNode {
  return <Badge tone={STAGE_TONES[stage]}>{words(stage)}</Badge>;
}
