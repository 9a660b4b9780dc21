// The statecharts, typed loosely: their context is the monitor's own and may change.
import type { AnyStateMachine } from 'xstate';
import { attachmentChart } from '../../machines/attachment.js';
import { mountChart } from '../../machines/mount.js';
import { volumeChart } from '../../machines/volume.js';

/** A claim and its PersistentVolume. */
export const volumeMachine: AnyStateMachine = volumeChart.machine;
/** One volume on one node. */
export const attachmentMachine: AnyStateMachine = attachmentChart.machine;
/** One volume in one pod. */
export const mountMachine: AnyStateMachine = mountChart.machine;
