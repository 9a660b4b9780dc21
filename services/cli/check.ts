import { type Finding, isWorse, type NotJudged } from '../../schemas/finding.js';
import type { CheckOutput } from '../../schemas/incident.js';
import { VOLUME_RULES } from '../../schemas/rules.js';
import { incidentsOf } from '../diagnosis/incidents.js';
import type { InProgress, ObjectName } from '../monitor/index.js';
import { formatIncidents, formatNotUnderstood } from '../program/report.js';
import { counted, printable, printableJson } from '../program/terminal.js';
import { UserError } from '../program/user-error.js';
import { checkInput } from './check-input.js';
import {
  type Focus,
  focusOn,
  formatVolumes,
  inProgressFor,
  inProgressLines,
  isAmong,
  type ListedCluster,
  missingRights,
  originOf,
} from './check-kube.js';
import { formatTable } from './check-table.js';
import { type ConfigOptions, loadConfig, type TimeOptions } from './config.js';
import { parseObjectName } from './object-name.js';

export interface CheckOptions extends ConfigOptions, TimeOptions, Omit<Focus, 'object'> {
  json?: boolean;
  output?: 'text' | 'table' | 'json';
  failOn?: 'critical' | 'warning' | 'confirmed';
  all?: boolean;
  html?: string;
  /** True, or the object to show. */
  kube?: boolean | string;
  namespace?: string;
}

/** With what `check --kube` adds. */
interface Result extends CheckOutput {
  kube?: ListedCluster['kube'];
  inProgress?: InProgress[];
}

function objectNamedBy({ kube, namespace }: CheckOptions): ObjectName | undefined {
  if (typeof kube === 'string') return parseObjectName(kube, namespace);
  if (namespace === undefined) return undefined;
  if (!kube) throw new UserError('--namespace needs --kube');
  return { kind: 'namespace', name: namespace, namespace };
}

function fails({ status, severity, certainty }: Finding, level: CheckOptions['failOn']): boolean {
  if (status !== 'open') return false;
  return level === 'confirmed' ? certainty === level : !level || !isWorse(level, severity);
}

/** Diagnoses finite inputs. Gives the exit code: 1 when a finding is open, or one that `failOn` names. */
export async function runCheck(paths: string[], options: CheckOptions): Promise<number> {
  const html =
    options.html === undefined
      ? undefined
      : new (await import('./check-html.js')).HtmlFile(options.html);
  if (Boolean(options.kube) === paths.length > 0)
    throw new UserError('check reads either paths, or the current cluster with --kube');
  const focus = { ...options, object: objectNamedBy(options) };
  const checked = await checkInput(paths, loadConfig(options, []), focus, html?.recorder);
  const { fleet, endAt, input, listed } = checked;
  const object = listed?.object;
  const { findings, volumes } = object
    ? focusOn(object, fleet, checked.findings)
    : { findings: checked.findings, volumes: undefined };
  const shortfall = input.shortfall();
  if (shortfall && findings.every(({ status }) => status !== 'open'))
    throw new UserError(shortfall);
  const result = {
    incidents: incidentsOf(findings),
    findings,
    notJudged: fleet.notJudged(),
    notUnderstood: fleet.notUnderstood(),
    read: input.counts,
    volumes,
  };
  const inProgress = listed && inProgressFor(object, fleet).map(({ shown }) => shown);
  const whole = { ...result, kube: listed?.kube, inProgress };
  html?.write({
    ...result,
    ...(await html.recorder.report(fleet.caches(), findings, volumes && isAmong(volumes))),
    inputs: checked.names,
    warnings: [...checked.warnings, ...kubeLines(whole, endAt)],
  });
  if (options.json || options.output === 'json') process.stdout.write(`${printableJson(whole)}\n`);
  else if (options.output === 'table') {
    process.stdout.write(formatTable(findings, endAt));
    process.stderr.write(formatFooter(whole, endAt));
  } else {
    if (volumes && object?.kind !== 'namespace') process.stdout.write(formatVolumes(volumes));
    process.stdout.write(formatResult(whole, endAt, options.all));
  }
  if (findings.some((finding) => fails(finding, options.failOn))) return 1;
  // The part that could not be read may hold a worse finding.
  if (shortfall) throw new UserError(shortfall);
  return 0;
}

const kubeLines = (
  { kube, inProgress = [] }: Result,
  endAt: ReadonlyMap<string, number>,
): string[] => [
  ...(kube ? missingRights(kube) : []),
  ...inProgressLines(inProgress, Math.max(...endAt.values())),
];

function formatResult(
  result: Result,
  endAt: ReadonlyMap<string, number>,
  all: boolean | undefined,
): string {
  const { findings, incidents, notUnderstood = [], read } = result;
  const hidesYear = read.guessedYear !== undefined;
  return [
    formatIncidents(findings, incidents, { endAt, all, hidesYear }),
    formatNotUnderstood(notUnderstood, { all, hidesYear }),
    formatFooter(result, endAt),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The verdict, and what it does not cover. */
function formatFooter(result: Result, endAt: ReadonlyMap<string, number>): string {
  const {
    incidents,
    findings,
    notJudged,
    notUnderstood = [],
    read,
    kube,
    inProgress = [],
  } = result;
  const open = findings.filter(({ status }) => status === 'open').length;
  const resolved = findings.length - open;
  const doubt =
    notUnderstood.length > 0
      ? `, but ${counted(notUnderstood.length, 'warning')} about volumes that volstate does not understand`
      : '';
  const allClear =
    (notJudged.length < VOLUME_RULES.length ? 'No open findings' : 'Nothing could be judged') +
    doubt;
  const causes = incidents.filter(({ status }) => status === 'open').length;
  const grouped = causes < open ? ` in ${counted(causes, 'incident')}` : '';
  const verdict = open > 0 ? counted(open, 'open finding') + grouped : allClear;
  const skipped = read.unreadable > 0 ? `, of which ${read.unreadable} unreadable` : '';
  const waiting =
    inProgress.length > 0 ? `; ${counted(inProgress.length, 'operation')} still in progress` : '';
  const summary = [
    `${verdict}${resolved > 0 ? `, ${resolved} resolved` : ''}${waiting}.`,
    `Read ${counted(read.records, 'record')}${skipped}${kube ? ` from ${originOf(kube)}` : ''}.`,
  ].join(' ');
  const year =
    read.guessedYear !== undefined && findings.length > 0
      ? ['The logs give no year or zone; --year and --utc-offset supply them.']
      : [];
  return `${[summary, ...kubeLines(result, endAt), ...year, ...notJudgedLines(notJudged)].join('\n')}\n`;
}

/** One line for each thing that the input lacked. */
function notJudgedLines(notJudged: NotJudged[]): string[] {
  const rulesByNeed = new Map<string, string[]>();
  for (const { rule, needs } of notJudged) {
    rulesByNeed.set(needs, [...(rulesByNeed.get(needs) ?? []), rule]);
  }
  return [...rulesByNeed].map(([needs, rules]) =>
    printable(`Not judged: ${rules.join(', ')} (needs ${needs})`),
  );
}
