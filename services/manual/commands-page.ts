// The text of docs/commands.md: what the built commands print for `--help`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Both `npm run docs` and the tests run from the project's root. */
const COMMANDS_FOLDER = 'dist/bundle/command';

const INTRO = `# Commands

<!-- Generated from each command's --help by \`npm run docs\`. Do not edit. -->

A command exits 0 when it has nothing to report, 1 when it has found something, and 2 when it could not do its job.
Flags override the [configuration](configuration.md). Colour is used only on a terminal, and \`NO_COLOR\` turns it off.`;

async function helpOf(program: string, ...words: string[]): Promise<string> {
  const args = [`${COMMANDS_FOLDER}/${program}.js`, ...words, '--help'];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  return stdout.trimEnd();
}

const section = (title: string, help: string): string =>
  `## ${title}\n\n\`\`\`text\n${help}\n\`\`\``;

export async function commandsPage(): Promise<string> {
  const [overview, plugin] = await Promise.all([helpOf('volstate'), helpOf('kubectl-volstate')]);
  const [, list = ''] = /^Commands:\n(.*?)\n\n/ms.exec(overview) ?? [];
  const names = (list.match(/(?<=^ {2})[a-z-]+/gm) ?? []).filter((name) => name !== 'help');
  const commands = await Promise.all(
    names.map(async (name) => section(`volstate ${name}`, await helpOf('volstate', name))),
  );
  const parts = [
    INTRO,
    section('volstate', overview),
    ...commands,
    section('kubectl volstate', plugin),
  ];
  return `${parts.join('\n\n')}\n`;
}
