// Makes each comparison and subtraction in the guards a switch that can swap its operands.
import { readdirSync } from 'node:fs';
import { parseAst } from 'vite';
import { alteredBuild } from './build-copy.js';

const OPERATORS = new Set(['<', '<=', '>', '>=', '-']);

/** The guards and timeouts, and what they read the actual state with. */
const FILES = readdirSync('dist/machines').filter((name) =>
  /^(.*-guards|.*-state|evidence|failure-runs|timeout)\.js$/.test(name),
);

const childrenOf = (node) =>
  Object.values(node)
    .flat()
    .filter((value) => value?.type)
    .sort((a, b) => a.start - b.start || b.end - a.end);

function instrument(file, text, names) {
  const rewrite = (node) => {
    if (node.type === 'BinaryExpression' && OPERATORS.has(node.operator)) {
      const source = text.slice(node.start, node.end).replace(/\s+/g, ' ');
      const plain = `${file.replace('.js', '')}: ${source}`;
      const name = names.includes(plain) ? `${plain} (again)` : plain;
      names.push(name);
      const operands = `${rewrite(node.left)}, ${rewrite(node.right)}`;
      return ` globalThis.operate(${JSON.stringify(name)}, (a, b) => a ${node.operator} b, ${operands})`;
    }
    let [done, from] = ['', node.start];
    for (const child of childrenOf(node)) {
      // A shorthand, as in `{ name }`, is two nodes on the same text.
      if (child.start < from) continue;
      done += text.slice(from, child.start) + rewrite(child);
      from = child.end;
    }
    return done + text.slice(from, node.end);
  };
  return `${rewrite(parseAst(text))}\n// Instrumented.\n`;
}

/** The build, and the names of its switches. */
export function swappableBuild() {
  const names = [];
  const edits = FILES.map((file) => [`machines/${file}`, (text) => instrument(file, text, names)]);
  return { root: alteredBuild('swapped-operands', Object.fromEntries(edits)), names };
}
