// The pages that the links to a finding, a volume and a run open.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Finding } from '../../../schemas/finding.js';
import type { Run, VolumeAddress, VolumeDetail } from '../../../schemas/inspector.js';
import type { Backend } from './backend/backend.js';
import { useAnswer } from './backend/use-answer.js';
import { FindingCard } from './finding-card.js';
import { clockOf, useLinks, useScope } from './scope.js';
import { Message, Progress, useTitle } from './states.js';
import { RunHeader } from './volume/run-header.js';
import { RunSteps } from './volume/run-steps.js';
import { VolumeView } from './volume/volume-view.js';

interface VolumeProps {
  detail: VolumeDetail;
  isCurrent: boolean;
  finding?: Finding;
}

/** A volume that has not changed is not fetched again, but its cluster's clock goes on. */
function TickingVolume({ detail, isCurrent, finding }: VolumeProps): VNode {
  const { volume } = detail;
  const name = volume.claim ?? volume.name ?? 'Unnamed volume';
  useTitle(finding ? `${finding.rule}: ${name}` : name);
  const { status, report } = useScope();
  const clusterClock = clockOf(status, volume.cluster) ?? detail.clock;
  const isLater = isCurrent && Date.parse(clusterClock) > Date.parse(detail.clock);
  const clock = isLater ? clusterClock : detail.clock;
  return useMemo(
    () => <VolumeView detail={{ ...detail, clock }} findingId={finding?.id} run={report?.run} />,
    [detail, clock, finding?.id, report],
  );
}

function LoneFinding({ finding }: { finding: Finding }): VNode {
  useTitle(`${finding.rule}: ${finding.cluster}`);
  return (
    <div class="page-stack">
      <h1>A finding in {finding.cluster}</h1>
      <FindingCard finding={finding} clock={clockOf(useScope().status, finding.cluster)} />
      {finding.rule !== 'source-silent' && (
        <p class="muted">Its volume's history is not kept, so there are no charts to show.</p>
      )}
    </div>
  );
}

function NotFound({ what, name }: { what: 'finding' | 'volume'; name?: string }): VNode {
  const links = useLinks();
  return (
    <Message title={`No such ${what}`}>
      <p>
        The {what} <span class="mono">{name}</span>{' '}
        {useScope().report
          ? 'is not in this diagnosis.'
          : 'is not known here. It may be past its retention, or belong to another volstate.'}
      </p>
      <a href={links.overview()}>See the open findings</a>
    </Message>
  );
}

async function findingWithVolume(
  backend: Backend,
  id: string,
  signal: AbortSignal,
): Promise<{ finding: Finding; detail: VolumeDetail | null } | null> {
  const found = await backend.finding(id, signal);
  if (!found) return null;
  const { finding, volumeId } = found;
  if (volumeId === null) return { finding, detail: null };
  const detail = await backend.volume({ cluster: finding.cluster, id: volumeId }, signal);
  if (detail?.findings.every((each) => each.id !== id)) {
    return { finding, detail: { ...detail, findings: [...detail.findings, finding] } };
  }
  return { finding, detail };
}

export function FindingPage({ id }: { id: string }): VNode {
  const loaded = useAnswer(id, findingWithVolume);
  const found = loaded.last?.answer;
  return (
    <>
      <Progress what="the finding" loaded={loaded} />
      {found === null && <NotFound what="finding" name={id} />}
      {found?.detail === null && <LoneFinding finding={found.finding} />}
      {found?.detail && (
        <TickingVolume detail={found.detail} finding={found.finding} isCurrent={!loaded.error} />
      )}
    </>
  );
}

function LoneRun({ run }: { run: Run }): VNode {
  const [current, choose] = useState(0);
  return (
    <div class="page-stack">
      <RunHeader run={run} findings={[]} />
      <p class="muted">No record of this run names a volume, so there are no charts to show.</p>
      <RunSteps steps={run.steps} current={current} onChoose={choose} />
    </div>
  );
}

export function RunPage({ run, detail }: { run: Run; detail: VolumeDetail | undefined }): VNode {
  useTitle(run.title);
  return detail ? <VolumeView detail={detail} run={run} /> : <LoneRun run={run} />;
}

export function VolumePage({ address }: { address: VolumeAddress }): VNode {
  const loaded = useAnswer(address, (backend, asked, signal) => backend.volume(asked, signal));
  const detail = loaded.last?.answer;
  return (
    <>
      <Progress what="the volume" loaded={loaded} />
      {detail === null && <NotFound what="volume" name={address.name} />}
      {detail && <TickingVolume detail={detail} isCurrent={!loaded.error} />}
    </>
  );
}
