import type { VNode } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../backend/backend.js';
import { FindingPage, RunPage, VolumePage } from '../detail-pages.js';
import { HistoryPage } from '../history/history-page.js';
import { NodePage } from '../node/node-page.js';
import { Overview } from '../overview/overview.js';
import type { Route, View } from '../route.js';
import { type Scope, ScopeContext, useLinks, useScope } from '../scope.js';
import { Message } from '../states.js';
import { pageKey } from './navigation.js';

function Page({ view }: { view: View }): VNode {
  const [error] = useErrorBoundary((caught) => console.error(caught));
  const overview = <a href={useLinks().overview()}>See the open findings</a>;
  const { report } = useScope();
  if (error) {
    return (
      <Message title="This page could not be drawn">
        <p class="mono">{messageOf(error)}</p>
        {overview}
      </Message>
    );
  }
  if (view.name === 'overview') return <Overview query={view.query} />;
  if (view.name === 'finding') return <FindingPage id={view.id} />;
  if (view.name === 'volume') return <VolumePage address={view.address} />;
  if (view.name === 'node') return <NodePage address={view.address} />;
  if (view.name === 'history') return <HistoryPage address={view.address} />;
  if (view.name === 'run' && report?.run)
    return <RunPage run={report.run} detail={report.volumes[0]} />;
  return (
    <Message title="No such page">
      <p>This address names nothing here. The link may have been cut short.</p>
      {overview}
    </Message>
  );
}

/** The view that the address names, of the scope's data. */
export function Views({ route, scope }: { route: Route; scope: Scope }): VNode {
  return (
    <ScopeContext.Provider value={scope}>
      <Page key={pageKey(route)} view={route.view} />
    </ScopeContext.Provider>
  );
}
