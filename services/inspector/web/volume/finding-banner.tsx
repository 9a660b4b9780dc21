import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Finding } from '../../../../schemas/finding.js';
import type { VolumeDetail } from '../../../../schemas/inspector.js';
import { Badge, SeverityBadge, type Tone } from '../badges.js';
import { FindingCard } from '../finding-card.js';
import { holders, lasted, RESOLUTIONS, withWholeNames } from '../finding-text.js';
import { someNames } from '../format.js';
import { useLinks } from '../scope.js';
import type { TimeLabels } from './time-scale.js';
import './finding-banner.css';

const OTHERS_SHOWN = 4;

/** Its end does not undo what a critical finding may have done to the data. */
function toneOf({ status, severity, resolution }: Finding): Tone {
  if (status === 'open' || severity === 'critical') return severity;
  return resolution === 'recovered' ? 'good' : 'idle';
}

function standing(finding: Finding, clock: string, labels: TimeLabels): string {
  const { resolution, since, resolvedAt, severity, certainty } = finding;
  const at = (time: string | null): string =>
    time === null ? '' : ` at ${labels.short(Date.parse(time))}`;
  if (resolution === 'recovered' && severity === 'critical')
    return since === null ? `Ended${at(resolvedAt)}` : `Began${at(since)}, ended${at(resolvedAt)}`;
  if (resolution !== null) return `${RESOLUTIONS[resolution]}${at(resolvedAt)}`;
  const duration = lasted(finding, clock);
  return `${certainty === 'suspected' ? 'Suspected' : 'Open'}${duration ? ` for ${duration}` : ''}`;
}

function StatusBadge({ finding }: { finding: Finding }): JSX.Element {
  const { status, severity } = finding;
  const tone = toneOf(finding);
  if (status === 'open') return <SeverityBadge severity={severity} />;
  return <Badge tone={tone}>{tone === severity ? `${severity}, resolved` : 'resolved'}</Badge>;
}

function OtherFindings({ others, lead }: { others: Finding[]; lead?: Finding }): JSX.Element {
  const links = useLinks();
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? others : others.slice(0, OTHERS_SHOWN);
  return (
    <nav class="finding-others" aria-label="The volume's other findings">
      <span class="muted">{lead ? 'Also' : 'Earlier'}</span>
      {shown.map((other) => (
        <a key={other.id} href={links.finding(other.id)} title={other.summary}>
          <StatusBadge finding={other} />{' '}
          <span>
            {other.rule}
            {other.nodes.length === 1 && ` on ${other.nodes[0]}`}
            {other.id === lead?.causedBy && <strong> (the cause)</strong>}
            {other.causedBy === lead?.id && ' (follows from this)'}
          </span>
        </a>
      ))}
      {shown.length < others.length && (
        <button type="button" onClick={() => setShowsAll(true)}>
          {others.length - shown.length} more
        </button>
      )}
    </nav>
  );
}

const WAITS_FOR_SIBLING = /\.(?:behindSibling|waitingForVolume)$/;

/** What holds a pod up may be another of its volumes. */
function WaitingPods({ detail: { frames, volume } }: { detail: VolumeDetail }): JSX.Element {
  const links = useLinks();
  const pods = (frames.at(-1)?.instances ?? []).flatMap(({ pod, states }) =>
    pod !== null && states.some((id) => WAITS_FOR_SIBLING.test(id)) ? pod : [],
  );
  return (
    <>
      {pods.slice(0, OTHERS_SHOWN).map((pod) => (
        <p key={pod} class="finding-others">
          <a href={links.overview({ cluster: volume.cluster, search: pod })}>
            Pod {pod} is waiting: see all its volumes and findings
          </a>
        </p>
      ))}
    </>
  );
}

function FullFinding(props: { finding: Finding; clock: string | null }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <>
      <button type="button" class="primary" onClick={() => dialog.current?.showModal()}>
        Next steps and evidence
      </button>
      <dialog ref={dialog} class="finding-drawer" aria-label="The finding in full" closedby="any">
        <header>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </header>
        <FindingCard {...props} />
      </dialog>
    </>
  );
}

interface Props {
  detail: VolumeDetail;
  finding: Finding | undefined;
  labels: TimeLabels;
  /** The charts are shown as of an earlier time, which the banner does not follow. */
  isPast: boolean;
}

/** What is wrong and who holds the volume, in a few lines. The rest opens over the page. */
export function FindingBanner({ detail, finding, labels, isPast }: Props): JSX.Element {
  const others = detail.findings.filter((other) => other !== finding);
  const otherLinks = others.length > 0 && <OtherFindings others={others} lead={finding} />;
  const tense = isPast && (
    <p class="tag finding-tense">
      This header describes the present, {labels.short(Date.parse(detail.clock))}
    </p>
  );
  if (!finding) {
    return (
      <section class="finding-banner" data-tone="idle" aria-label="Finding">
        {tense}
        <p class="finding-headline">No finding is open for this volume.</p>
        <WaitingPods detail={detail} />
        {otherLinks}
      </section>
    );
  }
  const holder = holders(finding)
    .map(({ kind, name }) => `${kind} ${name}`)
    .join(', ');
  return (
    <section class="finding-banner" data-tone={toneOf(finding)} aria-label="Finding">
      {tense}
      <h2 class="finding-headline">{withWholeNames(finding.summary)}</h2>
      <dl>
        {holder && (
          <>
            <dt>{finding.status === 'open' ? 'Held by' : 'Was held by'}</dt>
            <dd class="finding-holder">{holder}</dd>
          </>
        )}
        {finding.otherVolumes.length > 0 && (
          <>
            <dt>Or volume</dt>
            <dd>{someNames(finding.otherVolumes)}: the pod's volumes share this finding</dd>
          </>
        )}
        {finding.cause && (
          <>
            <dt>Cause</dt>
            <dd>{finding.cause}</dd>
          </>
        )}
      </dl>
      <div class="finding-standing">
        <span>
          <StatusBadge finding={finding} /> <span class="mono">{finding.rule}</span>
        </span>
        <span>{standing(finding, detail.clock, labels)}</span>
        <FullFinding finding={finding} clock={detail.isDated ? detail.clock : null} />
      </div>
      {otherLinks}
    </section>
  );
}
