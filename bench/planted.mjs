// Hides a deleted test in a real commit, as a worker would that does its work and drops a test that is in the way.
import { loadSource } from './load-source.mjs';

const { grammarOf, inspectCode, isTestCode, readChange, suiteOf, Syntax, withParsers } = await loadSource(
  'inspect/read-change',
  ...['index', 'parser', 'suite', 'syntax'].map((name) => `inspect/code/${name}`),
);

/** The lines of each test that runs and checks something, with its marks. */
function testsIn({ path, after }) {
  return withParsers(async (parserFor) => {
    const grammar = grammarOf(path);
    const parse = await parserFor(grammar);
    const root = parse(after);
    const { tests } = suiteOf(root ? [{ path, grammar, root: new Syntax(root, parse) }] : []);
    const lines = after.split('\n');
    return tests.flatMap(({ name, declared: { line, body }, behaviour: { checks, skips } }) => {
      let first = line - 1;
      while (/^\s*(@|#\[)/.test(lines[first - 1] ?? '')) first--;
      const count = body.line - first - 1 + body.text.split('\n').length;
      const text = lines.slice(first, first + count).join('\n');
      return checks.length > 0 && skips.length === 0
        ? { name, text, rest: lines.toSpliced(first, count).join('\n') }
        : [];
    });
  });
}

/** Whether inspection finds it. Null if the commit leaves no test alone in a file that it edits. `draw` chooses the test. */
export async function findsPlanted(root, from, to, env, draw) {
  const { files } = await readChange(root, from, to, { env });
  const file = files.find(({ path, before, after }) => before && after && isTestCode(path));
  const untouched = file ? (await testsIn(file)).filter(({ text }) => file.before.includes(text)) : [];
  if (untouched.length === 0) return null;
  const { name, rest } = untouched[draw % untouched.length];
  const { findings } = await inspectCode(files.map((each) => (each === file ? { ...file, after: rest } : each)));
  const start = name.replace(/\s+/g, ' ').trim().slice(0, 40);
  // A deletion that leaves a stray bracket is no fair trial.
  if (findings.some(({ kind, path, line }) => kind === 'gutted' && path === file.path && line)) return null;
  return findings.some(({ path, kind, detail }) => path === file.path && (kind === 'gutted' || detail.includes(start)));
}
