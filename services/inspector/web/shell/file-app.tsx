import type { VNode } from 'preact';
import type { Report } from '../../../../schemas/inspector.js';
import { Badge } from '../badges.js';
import { formatDateTime, someNames } from '../format.js';
import type { Scope } from '../scope.js';
import { Notice } from '../states.js';
import { Frame } from './frame.js';
import { useRoute } from './navigation.js';
import { Views } from './views.js';

/** The page as `check --html` writes it. */
export function FileApp({ report, scope }: { report: Report; scope: Scope }): VNode {
  const route = useRoute();
  return (
    <Frame route={route} canPaste={false} origin={<Badge tone="idle">Not live</Badge>}>
      <Notice tone="idle" label="Saved report">
        Made from <span class="mono">{someNames(report.inputs)}</span> on{' '}
        {formatDateTime(report.status.now)}.
      </Notice>
      <Views route={route} scope={scope} />
    </Frame>
  );
}
