// `preflight`: what a drain of one node would do to its volumes.

import { someOf } from '../../machines/rules/common.js';
import type { Config } from '../../schemas/config.js';
import { type Preflight, type Risk, volumeLabel } from '../../schemas/preflight.js';
import { healthOf, preflightOf } from '../diagnosis/preflight/preflight.js';
import { blindSpotsOf, nodeStateOf } from '../monitor/index.js';
import { row, stepLines } from '../program/report.js';
import { counted, printable, printableJson } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { type CheckedInput, checkInput } from './check-input.js';
import { missingRights, originOf } from './check-kube.js';
import { type ConfigOptions, loadConfig, type TimeOptions } from './config.js';
import { parseObjectName } from './object-name.js';

export interface PreflightOptions extends ConfigOptions, TimeOptions {
  kube?: boolean;
  json?: boolean;
  output?: string;
  namespace?: string;
}

const EXIT_CODES: Record<Preflight['verdict'], number> = {
  'no-known-risk': 0,
  'at-risk': 1,
  unknown: 2,
};

/** Of several clusters with a node of this name, `--cluster` picks one. */
function preflightIn(
  { fleet, findings, input }: CheckedInput,
  name: string,
  config: Config,
): Preflight {
  const all = fleet.caches().flatMap((cache) => {
    const state = nodeStateOf(cache, name);
    return state ? { cache, state } : [];
  });
  const found = all.length > 1 ? all.find(({ state }) => state.cluster === config.cluster) : all[0];
  if (!found) {
    const clusters = someOf(all.map(({ state }) => state.cluster));
    throw new UserError(
      clusters
        ? `node/${name} is in the clusters ${clusters}: pick one with --cluster`
        : `node/${name} was not found, nor any pod or volume on it`,
    );
  }
  const { cache, state } = found;
  const result = preflightOf(
    state,
    healthOf(state.cluster, findings, blindSpotsOf(cache).blindSpots),
  );
  const { unreadable } = input.counts;
  if (unreadable > 0)
    result.notChecked.push({
      what: `What was in ${counted(unreadable, 'unreadable record')}.`,
      volumes: [],
    });
  return result;
}

const riskLines = ({ message, nextSteps }: Risk): string[] => [
  ...row('Risk', message),
  ...row('Next', stepLines(nextSteps)),
];

function formatPreflight({ node, summary, scope, risks, volumes, notChecked }: Preflight): string {
  const blocks = volumes.map((volume) => {
    const { name, claim, driver, pods, outcome } = volume;
    const notes = [claim && name, driver].filter(Boolean).join(', ');
    const title = `${outcome.toUpperCase()} ${volumeLabel(volume)}${notes && ` (${notes})`}`;
    const head = printable(`${title}: ${volume.summary}`);
    if (volume.risks.length === 0) return `${head}\n`;
    return `${[head, ...row('Pods', someOf(pods)), ...volume.risks.flatMap(riskLines)].join('\n')}\n\n`;
  });
  const ofNode = [printable(`NODE ${node}`), ...risks.flatMap(riskLines)];
  const gaps = notChecked.map(({ what, volumes: labels }) =>
    printable(`Not checked${labels.length > 0 ? ` for ${someOf(labels)}` : ''}: ${what}`),
  );
  const parts = [
    risks.length > 0 && ofNode.join('\n'),
    blocks.join('').trimEnd(),
    [printable(summary), ...gaps, scope].join('\n'),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** Gives the exit code. */
export async function runPreflight(
  node: string,
  paths: string[],
  options: PreflightOptions,
): Promise<number> {
  const object = parseObjectName(node.includes('/') ? node : `node/${node}`, options.namespace);
  if (object.kind !== 'node') throw new UserError(`${node}: preflight takes node/NAME`);
  if (Boolean(options.kube) === paths.length > 0)
    throw new UserError('preflight reads either paths, or the current cluster with --kube');
  const config = loadConfig(options, []);
  const checked = await checkInput(paths, config, { ...options, object });
  const result = preflightIn(checked, object.name, config);
  const shortfall = checked.input.shortfall();
  if (shortfall && result.verdict !== 'at-risk') throw new UserError(shortfall);
  const kube = checked.listed?.kube;
  const origin = kube ? [`Read from ${originOf(kube)}.`, ...missingRights(kube)] : [];
  process.stdout.write(
    options.json || options.output === 'json'
      ? `${printableJson({ ...result, kube })}\n`
      : formatPreflight(result) + origin.map((line) => `${line}\n`).join(''),
  );
  return EXIT_CODES[result.verdict];
}
