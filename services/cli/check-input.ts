// Reads what `check` and `preflight` are given, files or the current cluster, and reconciles it.
import type { Config } from '../../schemas/config.js';
import { sourceOf } from '../ingest/paths.js';
import { openInputs } from '../ingest/thread.js';
import type { Recorder } from '../inspector/history/recorder.js';
import { Progress } from '../program/progress.js';
import { createUnreadableWarner } from '../program/terminal.js';
import {
  type FiniteInput,
  type ReconciledInput,
  reconcileInput,
} from '../server/pipeline/finite-input.js';
import { type Focus, type ListedCluster, listCluster, originOf } from './check-kube.js';
import { type TimeOptions, timeFlags } from './config.js';

export interface CheckedInput extends ReconciledInput {
  input: FiniteInput;
  listed?: ListedCluster;
  /** What to call each input. */
  names: string[];
  warnings: string[];
}

/** With no paths it lists the cluster. */
export async function checkInput(
  paths: string[],
  config: Config,
  options: TimeOptions & Focus,
  recorder?: Recorder,
): Promise<CheckedInput> {
  const progress = new Progress();
  const { onUnreadable, finish, warnings } = createUnreadableWarner(progress.warn);
  const listed = paths.length === 0 ? await listCluster(config, options, progress) : undefined;
  const input =
    listed?.input ??
    (await openInputs(paths, {
      ...timeFlags(options),
      cluster: config.cluster,
      onUnreadable,
      onProgress: progress.showBytes,
    }));
  const reconciling = reconcileInput(input, listed?.config ?? config, recorder);
  const reconciled = await reconciling.finally(progress.clear);
  finish();
  const names = listed
    ? [`cluster ${config.cluster}, ${originOf(listed.kube)}`]
    : paths.map(sourceOf);
  return { ...reconciled, input, listed, names, warnings };
}
