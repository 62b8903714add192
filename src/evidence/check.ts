import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mentionsItem } from '../core/contract/shell.js';
import { clip, clipMiddle, oneLine, printable } from '../core/text.js';
import type { CheckFailure, CheckRun } from '../core/verdict/evidence.js';
import { allowedEnvironment } from '../system/environment.js';
import { type ProcessResult, runProcess } from '../system/process.js';
import { breakage, missingFileIn, SHELL_NAME, withoutShellName } from './check-output.js';
import type { TreeOptions } from './snapshot.js';

export interface CheckOptions extends TreeOptions {
  /** Puts a command inside a sandbox. */
  wrap?: (command: readonly string[]) => string[];
  onSpawn?: (pid: number) => void;
}

export interface CheckSubject {
  cwd: string;
  items: readonly string[];
  /** The worker's answer, which the command finds in the file `$REPORT`. */
  report: string;
}

export const OUT_OF_TIME = 'it ran out of time';
const OUTPUT_KEPT = { item: 1000, whole: 6000 };
const BATCH = { items: 500, characters: 60_000 };

/**
 * One shell runs a batch of items, because starting a process from Node costs more than most checks do.
 * Items arrive as arguments and reach the command as `$ITEM`, so they are never parsed. Exit codes go to stdout,
 * apart from the commands' own output, which can then neither forge nor crowd them out.
 */
const EACH_ITEM = `waybill_check=$1 waybill_mark=$2 waybill_n=0; shift 2
for ITEM do
  export ITEM
  printf '%s%s\\n' "$waybill_mark" "$waybill_n" >&2
  (set --; eval "$waybill_check") </dev/null >&2
  echo $?
  waybill_n=$((waybill_n + 1))
done`;

/** Runs a check or a guard with no keys in its environment: once for each item if it mentions `$ITEM`, else once. */
export async function runCheck(command: string, subject: CheckSubject, options: CheckOptions): Promise<CheckRun> {
  const perItem = mentionsItem(command);
  const run: CheckRun = { command, perItem, items: subject.items.length, failures: [], error: null };
  if (!existsSync(subject.cwd)) return { ...run, error: `the folder ${subject.cwd} is gone` };
  const scratch = mkdtempSync(join(options.env.TMPDIR ?? tmpdir(), 'waybill-check-'));
  const env = { ...allowedEnvironment(options.env), REPORT: join(scratch, 'report.md'), NO_COLOR: '1' };
  const { wrap = (argv) => [...argv], deadline = Number.POSITIVE_INFINITY, signal, onSpawn } = options;
  // A file named `-v` would be read as an option, unless the check ends its options itself.
  const endsOptions = /\s--\s/.test(command);
  const asArgument = (item: string): string =>
    item.startsWith('-') && !endsOptions && existsSync(join(subject.cwd, item)) ? `./${item}` : item;
  try {
    writeFileSync(env.REPORT, subject.report);
    for (const batch of perItem ? batchesOf(subject.items) : [['']]) {
      const mark = randomUUID();
      const argv = wrap(['/bin/sh', '-c', EACH_ITEM, SHELL_NAME, command, mark, ...batch.map(asArgument)]);
      const result = await runProcess(argv, {
        cwd: subject.cwd,
        env,
        signal,
        onSpawn,
        timeoutMs: deadline - Date.now(),
        maxOutput: 1e6,
      });
      const codes = result.stdout.split('\n').filter(Boolean).map(Number);
      if (codes.length !== batch.length) return { ...run, error: whyUnfinished(result) };
      for (const { item, exitCode, output } of resultsOf(perItem ? batch : [null], codes, result.stderr.split(mark))) {
        const broken = breakage(command, exitCode, output);
        if (broken || exitCode !== 0) run.failures.push({ item, exitCode, output: withoutShellName(output) });
        else run.missingFile ??= missingFileIn(output);
        if (broken) return { ...run, error: clip(oneLine(broken), 200) };
      }
    }
    return run;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function* batchesOf(items: readonly string[]): Generator<string[]> {
  let batch: string[] = [];
  let characters = 0;
  for (const item of items) {
    batch.push(item);
    characters += item.length;
    if (batch.length < BATCH.items && characters < BATCH.characters) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function resultsOf(items: readonly (string | null)[], codes: number[], pieces: string[]): CheckFailure[] {
  const outputs = new Map(
    pieces.slice(1).map((piece) => [Number.parseInt(piece, 10), piece.slice(piece.indexOf('\n') + 1)]),
  );
  return items.map((item, index) => {
    const kept = item === null ? OUTPUT_KEPT.whole : OUTPUT_KEPT.item;
    return { item, exitCode: codes[index] ?? 1, output: clipMiddle(printable(outputs.get(index) ?? '').trim(), kept) };
  });
}

function whyUnfinished({ stopped, startError, stderr }: ProcessResult): string {
  if (stopped) return stopped === 'timeout' ? OUT_OF_TIME : 'it was stopped';
  return startError ?? (clip(oneLine(stderr), 300) || 'its shell was killed');
}
