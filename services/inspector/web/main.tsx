import './no-eval.js';
import './theme.css';
import './base.css';
import { render, type VNode } from 'preact';
import { reportSchema } from '../../../schemas/inspector.js';
import { reportScope } from './scope.js';
import { FileApp } from './shell/file-app.js';
import { ServedApp } from './shell/served-app.js';
import { Message } from './states.js';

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
