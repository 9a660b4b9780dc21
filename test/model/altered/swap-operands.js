// Makes each comparison and subtraction in the guards a switch that can swap its operands.
import { readdirSync } from 'node:fs';
import ts from 'typescript';
import { alteredBuild } from './build-copy.js';

const OPERATORS = new Set(['<', '<=', '>', '>=', '-']);

/** The guards and timeouts, and what they read the actual state with. */
const FILES = readdirSync('dist/machines').filter((name) =>
  /^(.*-guards|.*-state|evidence|failure-runs|timeout)\.js$/.test(name),
);

function instrument(file, text, names) {
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
  const rewrite = (node) => {
    const operator = ts.isBinaryExpression(node) && node.operatorToken.getText();
    if (OPERATORS.has(operator)) {
      const plain = `${file.replace('.js', '')}: ${node.getText().replace(/\s+/g, ' ')}`;
      const name = names.includes(plain) ? `${plain} (again)` : plain;
      names.push(name);
      const operands = `${rewrite(node.left)}, ${rewrite(node.right)}`;
      return ` globalThis.operate(${JSON.stringify(name)}, (a, b) => a ${operator} b, ${operands})`;
    }
    let [done, from] = ['', node.pos];
    node.forEachChild((child) => {
      done += text.slice(from, child.pos) + rewrite(child);
      from = child.end;
    });
    return done + text.slice(from, node.end);
  };
  return `${rewrite(source)}\n// Instrumented.\n`;
}

/** The build, and the names of its switches. */
export function swappableBuild() {
  const names = [];
  const edits = FILES.map((file) => [`machines/${file}`, (text) => instrument(file, text, names)]);
  return { root: alteredBuild('swapped-operands', Object.fromEntries(edits)), names };
}
