// One node: its findings, what a drain would do, its plugins and its volumes.
import type { ComponentChildren, VNode } from 'preact';
import type { NodeAddress, NodeDetail, Plugin } from '../../../../schemas/inspector.js';
import { useAnswer } from '../backend/use-answer.js';
import { Badge, StageBadge } from '../badges.js';
import { formatCount, plural } from '../format.js';
import { FindingRow } from '../overview/finding-list.js';
import { VolumeRow } from '../overview/volume-list.js';
import { useLinks, useScope } from '../scope.js';
import { Message, Progress, useTitle } from '../states.js';
import './node-page.css';
import { PreflightCard } from './preflight-card.js';

function Card({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="card list-card" aria-label={title}>
      <h2 class="list-head">{title}</h2>
      {children}
    </section>
  );
}

function PluginRow({ driver, isRegistered, attached, attachLimit }: Plugin): VNode {
  const isFull = attachLimit !== null && attached >= attachLimit;
  const limit = isRegistered ? 'no attach limit' : 'attach limit not known';
  return (
    <li class="node-row">
      <p class="list-line">
        <strong class="mono">{driver}</strong>
        <span class="list-end">
          {isRegistered === null && <Badge tone="absent">CSINode not known</Badge>}
          {isRegistered === true && <Badge tone="good">registered</Badge>}
          {isRegistered === false && <Badge tone="warning">not registered</Badge>}
        </span>
      </p>
      <p class="list-line">
        {attachLimit === null ? (
          `${plural(attached, 'volume')}, ${limit}`
        ) : (
          <>
            <meter aria-label={`Attach slots of ${driver}`} value={attached} max={attachLimit} />
            {attached} of {attachLimit} attach slots in use
          </>
        )}
        {isFull && <Badge tone="warning">full</Badge>}
      </p>
    </li>
  );
}

function Volumes({ volumes }: Pick<NodeDetail, 'volumes'>): VNode {
  const stages = [...new Set(volumes.map(({ stage }) => stage))];
  return (
    <Card title="Volumes">
      {volumes.length === 0 && <p class="list-note muted">No volume is known to be here.</p>}
      {stages.map((stage, index) => {
        const own = volumes.filter((volume) => volume.stage === stage);
        return (
          <details key={stage} open={index === 0}>
            <summary class="node-row">
              <StageBadge stage={stage} /> <strong>{formatCount(own.length)}</strong>
            </summary>
            <ul>
              {own.map((volume) => (
                <VolumeRow key={volume.id} volume={volume} />
              ))}
            </ul>
          </details>
        );
      })}
    </Card>
  );
}

function NodeView({ node }: { node: NodeDetail }): VNode {
  const { name, cluster, isReady, kubeletVersion, plugins, findings } = node;
  useTitle(`Node ${name}`);
  const facts = [
    `cluster ${cluster}`,
    kubeletVersion && `kubelet ${kubeletVersion}`,
    ...Object.entries(node.topology).map(([key, value]) => value !== name && `${key}=${value}`),
  ];
  return (
    <>
      <div class="node-head">
        <div class="overview-verdict">
          <h1>Node {name}</h1>
          {isReady === true && <Badge tone="good">Ready</Badge>}
          {isReady === false && <Badge tone="critical">not Ready</Badge>}
          {node.isCordoned && <Badge tone="info">cordoned</Badge>}
          {node.isOutOfService && <Badge tone="warning">out of service</Badge>}
        </div>
        <p class="muted">{facts.filter(Boolean).join(' · ')}</p>
      </div>
      <div class="overview">
        <div class="page-stack">
          {findings.length > 0 && (
            <Card title="Open findings">
              {findings.map((finding) => (
                <FindingRow key={finding.id} finding={finding} />
              ))}
            </Card>
          )}
          <PreflightCard preflight={node.preflight} />
        </div>
        <div class="page-stack">
          <Card title="Plugins and attach slots">
            {plugins.length === 0 && <p class="list-note muted">No CSI driver is known here.</p>}
            <ul>
              {plugins.map((plugin) => (
                <PluginRow key={plugin.driver} {...plugin} />
              ))}
            </ul>
          </Card>
          <Volumes volumes={node.volumes} />
        </div>
      </div>
    </>
  );
}

export function NodePage({ address }: { address: NodeAddress }): VNode {
  const loaded = useAnswer(address, (backend, asked, signal) => backend.node(asked, signal));
  const node = loaded.last?.answer;
  const { report } = useScope();
  const links = useLinks();
  return (
    <>
      <Progress what="the node" loaded={loaded} />
      {node === null && (
        <Message title="No such node">
          <p>
            The node <span class="mono">{address.name}</span>{' '}
            {report
              ? 'is not in this diagnosis.'
              : `is not known in cluster ${address.cluster}, nor is any pod or volume on it.`}
          </p>
          <a href={links.overview({ search: address.name })}>Search for its volumes</a>
        </Message>
      )}
      {node && <NodeView node={node} />}
    </>
  );
}
