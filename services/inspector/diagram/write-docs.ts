// `npm run docs` runs this from the project's root.
import { writeFileSync } from 'node:fs';
import { causesPage, rulesPage } from '../../diagnosis/explain.js';
import { commandsPage } from '../../manual/commands-page.js';
import { configurationPage } from '../../manual/configuration-page.js';
import { chartsPage } from './charts-page.js';

writeFileSync('docs/charts.md', chartsPage());
writeFileSync('docs/rules.md', rulesPage());
writeFileSync('docs/causes.md', causesPage());
writeFileSync('docs/configuration.md', configurationPage());
writeFileSync('docs/commands.md', await commandsPage());
