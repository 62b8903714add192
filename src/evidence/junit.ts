// Any runner can report each test through a JUnit file.
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { glob } from 'tinyglobby';
import type { TestReport } from '../core/verdict/test-report.js';

const MOST_BYTES = 50e6;
/** File times come from a coarser clock than the process's. */
const CLOCK_SLACK_MS = 10;

/** The JUnit files that a command has written since `since`: those that it names, and any under its folder. */
export async function freshJunit(command: string, cwd: string, since: number): Promise<string[]> {
  const named = (command.match(/[^\s"'=:]+\.xml\b/g) ?? []).map((path) => resolve(cwd, path));
  const ignore = ['**/{node_modules,.git,site-packages}/**'];
  const found = await glob('**/*.xml', { cwd, dot: true, absolute: true, followSymbolicLinks: false, ignore });
  return [...new Set([...named, ...found])].flatMap((path) => {
    const stat = statSync(path, { throwIfNoEntry: false });
    const isFresh = stat?.isFile() && stat.mtimeMs >= since - CLOCK_SLACK_MS && stat.size <= MOST_BYTES;
    return isFresh ? [readFileSync(path, 'utf8')] : [];
  });
}

/** Null when none of the documents holds a test. */
export async function readJunit(documents: readonly string[]): Promise<TestReport | null> {
  const reports = documents.filter((text) => text.includes('<testcase'));
  if (reports.length === 0) return null;
  const { Parser } = await import('htmlparser2');
  const tests: { name: string; outcome: string }[] = [];
  const onopentag = (tag: string, { classname, name }: Record<string, string>): void => {
    const last = tests.at(-1);
    if (tag === 'testcase') tests.push({ name: [classname, name].filter(Boolean).join(' > '), outcome: 'passed' });
    else if (last && /^(failure|error|skipped)$/.test(tag)) last.outcome = tag;
  };
  for (const text of reports) new Parser({ onopentag }, { xmlMode: true }).end(text);
  const ran = tests.filter(({ outcome }) => outcome !== 'skipped');
  const names = ran.filter(({ outcome }) => outcome !== 'passed').map(({ name }) => name);
  const failed = names.length > 0 && { failed: { names, count: names.length, cutShort: false } };
  return { ran: ran.length, skipped: tests.length - ran.length, ...failed };
}
