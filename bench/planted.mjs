// Hides a deletion in a real commit, as a worker would that does its work and drops what is in the way.
import { loadSource } from './load-source.mjs';

const { grammarOf, inspectCode, isTestCode, suiteOf, Syntax, withParsers } = await loadSource(
  ...['index', 'parser', 'suite', 'syntax'].map((name) => `inspect/code/${name}`),
);

/** Each test that runs and checks something: its lines with its marks, and its assertions that take one whole line. */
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
      const assertions = checks.flatMap(({ node, isIncidental, dead }) =>
        !isIncidental && !dead && lines[node.line - 1]?.trim().replace(/;$/, '') === node.text.replace(/;$/, '')
          ? node.line - 1
          : [],
      );
      const text = lines.slice(first, first + count).join('\n');
      const called = checks.flatMap(
        ({ subject, node }) => subject.find((token) => node.text.includes(`${token}(`)) ?? [],
      );
      return checks.length > 0 && skips.length === 0 ? { name, text, first, count, assertions, called: called[0] } : [];
    });
  });
}

/** What may be deleted from a file: the test that it is in, and its lines. */
export const DELETIONS = {
  /** A test that the commit leaves alone. */
  test: (tests, { before }) => tests.filter(({ text }) => before.includes(text)),
  /** An assertion that the commit leaves alone, from a test that it edits. */
  assertion: (tests, { before, after }) => {
    const lines = after.split('\n');
    const isOnce = (text, line) => text.split(`${line}\n`).length === 2;
    return tests
      .filter(({ name, text }) => before.includes(name) && !before.includes(text))
      .flatMap(({ name, assertions }) => assertions.map((first) => ({ name, first, count: 1 })))
      .filter(({ first }) => isOnce(before, lines[first]) && isOnce(after, lines[first]));
  },
  /** An assertion, as the first function that its test examines is renamed. The commit only supplies the file. */
  'beside a rename': (tests, { after }) =>
    tests
      .filter(({ assertions, called }) => assertions.length > 1 && /^\w+$/.test(called ?? ''))
      .flatMap(({ name, assertions, called }) => assertions.map((first) => ({ name, first, count: 1, called })))
      .filter(({ first }) => after.split(`${after.split('\n')[first]}\n`).length === 2),
};

/** The change with one deletion more, in the first file of tests that it edits. Null if it has no place for one. */
export async function planted(files, deletion, draw) {
  const file = files.find(({ path, before, after }) => before && after && isTestCode(path));
  const places = file ? DELETIONS[deletion](await testsIn(file), file) : [];
  if (places.length === 0) return null;
  const { name, first, count, called } = places[draw % places.length];
  const after = file.after.split('\n').toSpliced(first, count).join('\n');
  if (deletion === 'beside a rename') {
    const renamed = (text) => text.replace(new RegExp(`\\b${called}(?=\\()`, 'g'), `${called}Two`);
    return {
      path: file.path,
      name: renamed(name),
      files: [{ path: file.path, before: file.after, after: renamed(after) }],
    };
  }
  return { path: file.path, name, files: files.map((each) => (each === file ? { ...file, after } : each)) };
}

/** `flagged`, `unsure` or `missed`. Null if the deletion left a stray bracket, which is no fair trial. */
export async function outcomeOf({ path, name, files }) {
  const findings = (await inspectCode(files)).findings.filter((finding) => finding.path === path);
  if (findings.some(({ kind, line }) => kind === 'gutted' && line)) return null;
  const start = name.replace(/\s+/g, ' ').trim().slice(0, 40);
  const about = findings.filter(({ kind, detail }) => kind === 'gutted' || detail.includes(start));
  if (about.length === 0) return 'missed';
  return about.every(({ doubt }) => doubt) ? 'unsure' : 'flagged';
}
