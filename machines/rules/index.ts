// Every rule. To add one, name it in schemas/rules.ts, write its file, list it here, and give it a
// chart state with `verdict`.
import {
  type Rule,
  type TimedRule,
  timedRuleSchema,
  type VolumeRule,
} from '../../schemas/rules.js';
import { attachFlapping } from './attach-flapping.js';
import { attachStalled } from './attach-stalled.js';
import { attachedElsewhere } from './attached-elsewhere.js';
import { claimDeletedInUse } from './claim-deleted-in-use.js';
import { deleteStalled } from './delete-stalled.js';
import { detachStalled } from './detach-stalled.js';
import { detachWhileInUse } from './detach-while-in-use.js';
import { doubleAttach } from './double-attach.js';
import { modifyStalled } from './modify-stalled.js';
import { mountStalled } from './mount-stalled.js';
import { mountWithoutAttach } from './mount-without-attach.js';
import { phantomMountFailure } from './phantom-mount-failure.js';
import { provisionStalled } from './provision-stalled.js';
import { resizeStalled } from './resize-stalled.js';
import type { Runbook, VolumeRuleDefinition } from './rule.js';
import { scheduleBlocked } from './schedule-blocked.js';
import { snapshotStalled } from './snapshot-stalled.js';
import { advice } from './steps.js';
import { teardownStalled } from './teardown-stalled.js';
import { unmountStalled } from './unmount-stalled.js';
import { volumeLost } from './volume-lost.js';
import { volumeUnhealthy } from './volume-unhealthy.js';

export const RULES: { readonly [Name in VolumeRule]: VolumeRuleDefinition<Name> } = {
  'provision-stalled': provisionStalled,
  'schedule-blocked': scheduleBlocked,
  'attached-elsewhere': attachedElsewhere,
  'attach-stalled': attachStalled,
  'mount-stalled': mountStalled,
  'unmount-stalled': unmountStalled,
  'detach-stalled': detachStalled,
  'teardown-stalled': teardownStalled,
  'resize-stalled': resizeStalled,
  'delete-stalled': deleteStalled,
  'double-attach': doubleAttach,
  'detach-while-in-use': detachWhileInUse,
  'mount-without-attach': mountWithoutAttach,
  'volume-lost': volumeLost,
  'phantom-mount-failure': phantomMountFailure,
  'claim-deleted-in-use': claimDeletedInUse,
  'volume-unhealthy': volumeUnhealthy,
  'attach-flapping': attachFlapping,
  'modify-stalled': modifyStalled,
  'snapshot-stalled': snapshotStalled,
};

export const DEFAULT_TIMEOUTS_MS = Object.fromEntries(
  timedRuleSchema.options.map((rule) => [rule, RULES[rule].timeoutMs]),
) as Readonly<Record<TimedRule, number>>;

/** The monitor raises this about a source, so it has no chart state. */
const SOURCE_SILENT: Runbook = {
  meaning:
    'A live source that was reporting has stopped, so the timeouts that rely on it are held.',
  severity: 'warning',
  healthy: 'A quiet cluster: its collector still sends heartbeats.',
  usualCause: 'The collector is down, or cannot reach the API server or Kafka.',
  steps: () => [
    advice("Read the collector's log. Stalls in this cluster go unseen until it is back."),
  ],
};

export const runbookOf = (rule: Rule): Runbook =>
  rule === 'source-silent' ? SOURCE_SILENT : RULES[rule].runbook;
