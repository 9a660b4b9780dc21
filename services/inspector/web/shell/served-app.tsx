import type { VNode } from 'preact';
import { type Server, useServer } from '../backend/use-server.js';
import { Badge } from '../badges.js';
import { formatDateTime, sentence } from '../format.js';
import { PastePage } from '../paste/paste-page.js';
import { type Diagnosis, useDiagnosis } from '../paste/use-diagnosis.js';
import { HOME_LINKS, PASTE_LINK, type Route } from '../route.js';
import { Loading, Message, Notice } from '../states.js';
import { Frame } from './frame.js';
import { useRoute } from './navigation.js';
import { TokenForm } from './token-form.js';
import { Views } from './views.js';

/** A page that belongs to no diagnosis, so the bar around it leads to the server's findings. */
const NOWHERE: Route = { isPasted: false, view: { name: 'unknown' } };

function originBadge({ connection, status }: Server, { isPasted }: Route): VNode {
  if (isPasted) return <Badge tone="info">Paste</Badge>;
  if (connection === 'disconnected') return <Badge tone="critical">Disconnected</Badge>;
  if (connection === 'unauthorized') return <Badge tone="absent">Locked</Badge>;
  if (connection === 'connecting') return <Badge tone="idle">Connecting</Badge>;
  const isLive = status?.clusters.some((cluster) => cluster.isLive);
  return <Badge tone="good">{isLive ? 'Live' : 'Connected'}</Badge>;
}

function PastedViews({ route, result }: { route: Route; result: Diagnosis['result'] }): VNode {
  if (!result) {
    return (
      <Message title="This diagnosis is gone">
        <p>A paste is not stored, so its diagnosis lasts only until its tab is reloaded.</p>
        <a href={PASTE_LINK}>Paste it again</a>
      </Message>
    );
  }
  return (
    <>
      <Notice tone="info" label="Paste">
        This is the diagnosis of {result.name}. It is not live and not stored.{' '}
        <a href={HOME_LINKS.overview()}>Back to the server's findings</a>
      </Notice>
      <Views route={route} scope={result.scope} />
    </>
  );
}

function ServerViews({ route, server }: { route: Route; server: Server }): VNode {
  const { backend, status, revision, refusal } = server;
  const isDisconnected = server.connection === 'disconnected';
  if (!status && !isDisconnected) return <Loading what="the clusters" />;
  const trouble = refusal ? sentence(`The server says: ${refusal}`) : 'The server does not answer.';
  if (!status) {
    return (
      <Message title="Disconnected">
        <p>{trouble}</p>
        <p>This page keeps trying.</p>
      </Message>
    );
  }
  return (
    <>
      {isDisconnected && (
        <Notice tone="critical" label="Disconnected" role="alert">
          {trouble} What you see is as of {formatDateTime(status.now)}. The page keeps trying.
        </Notice>
      )}
      <Views route={route} scope={{ backend, status, revision, isDisconnected, report: null }} />
    </>
  );
}

/** The page as `serve` serves it. */
export function ServedApp(): VNode {
  const route = useRoute();
  const server = useServer();
  const diagnosis = useDiagnosis(server.backend);
  const framed = route.isPasted && !diagnosis.result ? NOWHERE : route;

  function content(): VNode {
    if (route.isPasted) return <PastedViews route={route} result={diagnosis.result} />;
    if (server.connection === 'unauthorized') {
      return <TokenForm wasRefused={server.hasToken} onToken={server.setToken} />;
    }
    if (route.view.name === 'paste') return <PastePage diagnosis={diagnosis} />;
    return <ServerViews route={route} server={server} />;
  }
  return (
    <Frame route={framed} canPaste origin={originBadge(server, framed)}>
      {content()}
      {diagnosis.isDragging && <p class="paste-drop">Drop the file or folder to diagnose it</p>}
    </Frame>
  );
}
