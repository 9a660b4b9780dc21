// The inspector as one HTML document, with its script and styles inline.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Report } from '../../schemas/inspector.js';

export interface Page {
  html: string;
  contentSecurityPolicy: string;
}

const built = (name: string): string =>
  readFileSync(new URL(`../../inspector/${name}`, import.meta.url), 'utf8');

const hashOf = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** With a report, the page shows that and may fetch nothing. Without, it reads its own server. */
export function renderPage(report?: Report): Page {
  // These would end the element early or hide its end. In a script they occur only in literals.
  const script = built('page.js').replace(/<(?=\/script|!--)/gi, '\\x3c');
  const style = built('page.css');
  const contentSecurityPolicy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    'img-src data:',
    `connect-src ${report ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  const data = report && JSON.stringify(report).replaceAll('<', '\\u003c');
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>volstate</title>
<style>${style}</style>
</head>
<body>
<noscript>The volstate inspector needs JavaScript.</noscript>
<div id="app"></div>
${data ? `<script type="application/json" id="report">${data}</script>` : ''}
<script>${script}</script>
</body>
</html>
`;
  return { html, contentSecurityPolicy };
}
