import { z } from 'zod';

/** A step that did not end within its timeout. */
export const STALL_RULES = [
  'provision-stalled',
  'schedule-blocked',
  'attached-elsewhere',
  'attach-stalled',
  'mount-stalled',
  'unmount-stalled',
  'detach-stalled',
  'teardown-stalled',
  'resize-stalled',
  'delete-stalled',
  'modify-stalled',
  'snapshot-stalled',
] as const;

/** A sequence that the volume protocol forbids, or a state that no healthy volume stays in. */
export const SEQUENCE_RULES = [
  'double-attach',
  'detach-while-in-use',
  'mount-without-attach',
  'volume-lost',
  'phantom-mount-failure',
  'claim-deleted-in-use',
  'volume-unhealthy',
  'attach-flapping',
] as const;

export const VOLUME_RULES = [...STALL_RULES, ...SEQUENCE_RULES] as const;
export type VolumeRule = (typeof VOLUME_RULES)[number];

export const ruleSchema = z.enum([...VOLUME_RULES, 'source-silent']);
export type Rule = z.infer<typeof ruleSchema>;

/** The rules whose timeout can be configured. */
export const timedRuleSchema = z.enum([
  ...STALL_RULES,
  'phantom-mount-failure',
  'volume-unhealthy',
  'attach-flapping',
]);
export type TimedRule = z.infer<typeof timedRuleSchema>;
