import './no-eval.js';
import './theme.css';
import './base.css';
import { render, type VNode } from 'preact';
import { type Report, reportSchema } from '../../../schemas/inspector.js';
import { Badge } from './badges.js';
import { formatDateTime, someNames } from './format.js';
import { RUN_LINK } from './route.js';
import { reportScope, type Scope } from './scope.js';
import { Frame } from './shell/frame.js';
import { useRoute } from './shell/navigation.js';
import { ServedApp } from './shell/served-app.js';
import { Views } from './shell/views.js';
import { Message, Notice } from './states.js';

/** The page as `check --html` and `verify --html` write it. */
function FileApp({ report, scope }: { report: Report; scope: Scope }): VNode {
  const hasRun = report.run !== undefined;
  const route = useRoute(hasRun ? RUN_LINK : undefined);
  return (
    <Frame
      route={route}
      canPaste={false}
      hasRun={hasRun}
      origin={<Badge tone="idle">Not live</Badge>}
    >
      {!hasRun && (
        <Notice tone="idle" label="Saved report">
          Made from <span class="mono">{someNames(report.inputs)}</span> on{' '}
          {formatDateTime(report.status.now)}.
        </Notice>
      )}
      <Views route={route} scope={scope} />
    </Frame>
  );
}

function app(): VNode {
  const embedded = document.getElementById('report');
  if (!embedded) return <ServedApp />;
  try {
    const report = reportSchema.parse(JSON.parse(embedded.textContent));
    return <FileApp report={report} scope={reportScope(report)} />;
  } catch {
    return (
      <main>
        <Message title="This file is damaged">
          <p>
            Its report cannot be read. Make it again with <code>volstate check --html</code>.
          </p>
        </Message>
      </main>
    );
  }
}

const root = document.getElementById('app');
if (root) render(app(), root);
