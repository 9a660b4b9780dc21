// A finding as Alertmanager's v2 API takes it.
import type { Finding, NextStep } from '../../../schemas/finding.js';
import { findingLink, volumeLink } from '../../inspector/links.js';

export interface Alert {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: string;
  endsAt: string;
  generatorURL?: string;
}

/** When an alert fires, in wall time: Alertmanager knows nothing of a cluster's clock. */
export interface Span {
  startsAt: number;
  endsAt: number;
}

/** `detach-stalled` is `VolstateDetachStalled`. */
function alertName(rule: string): string {
  return `Volstate${rule.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase())}`;
}

function describeHolder(heldBy: Finding['heldBy']): string | undefined {
  if (!heldBy) return undefined;
  const { node, instance, pods } = heldBy;
  const parts = [node && `node ${node}`, instance && `instance ${instance}`];
  return [...parts, ...pods.map((pod) => `pod ${pod}`)].filter(Boolean).join(', ');
}

/** A command never travels without its risk. */
function describeStep({ text, command, risk }: NextStep, index: number): string {
  const lines = [`${index + 1}. ${text}`, risk && `   Risk: ${risk}`, command && `   $ ${command}`];
  return lines.filter(Boolean).join('\n');
}

interface Links {
  finding_url?: string;
  volume_url?: string;
}

function annotationsOf(finding: Finding, links: Links): Record<string, string> {
  const all = {
    summary: finding.summary,
    cause: finding.cause,
    caused_by: finding.causedBy,
    held_by: describeHolder(finding.heldBy),
    next_steps: finding.nextSteps.map(describeStep).join('\n'),
    claim: finding.claim,
    workload: finding.workload,
    pods: finding.pods.join(', '),
    since: finding.since,
    raised_at: finding.raisedAt,
    resolved_at: finding.resolvedAt,
    resolution: finding.resolution,
    ...links,
  };
  const known = Object.entries(all).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return Object.fromEntries(known);
}

function linksOf({ id, cluster, volume, claim }: Finding, externalUrl: string): Links {
  const { origin, pathname } = new URL(externalUrl);
  const page = `${origin}${pathname.replace(/\/+$/, '')}/`;
  const name = volume.name ?? claim;
  return {
    finding_url: page + findingLink(id),
    // A pod volume's name, such as `data`, is no address.
    volume_url: name && claim ? page + volumeLink({ cluster, name }) : undefined,
  };
}

/** The labels are the alert's identity, so they hold only what froze when the finding was raised. */
export function toAlert(finding: Finding, span: Span, externalUrl: string | undefined): Alert {
  const links = externalUrl === undefined ? {} : linksOf(finding, externalUrl);
  return {
    labels: { ...finding.labels, alertname: alertName(finding.rule), finding_id: finding.id },
    annotations: annotationsOf(finding, links),
    startsAt: new Date(span.startsAt).toISOString(),
    endsAt: new Date(span.endsAt).toISOString(),
    generatorURL: links.finding_url,
  };
}
