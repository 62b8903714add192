import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { onlyLooks, pathsRead, refusalOf, runsCode } from '../core/contract/allow.js';
import { itemVariables, mentionsItem } from '../core/contract/shell.js';
import { thorough } from '../core/contract/steps.js';
import { isWaybillError } from '../core/errors.js';
import { listedSecrets, masked } from '../core/secrets.js';
import { clip, oneLine, printable } from '../core/text.js';
import { unmatched } from '../core/verdict/baseline.js';
import type { CheckRun } from '../core/verdict/evidence.js';
import { byPackage, readFailedTests } from '../core/verdict/failed-tests.js';
import { readTestReport, type TestReport } from '../core/verdict/test-report.js';
import { allowedEnvironment } from '../system/environment.js';
import { type ProcessResult, runProcess } from '../system/process.js';
import { breakage, excerptOf, missingFileIn, SHELL_NAME, withoutShellName } from './check-output.js';
import { type Frozen, privateFilesOf, vettingOf } from './freeze.js';
import { freshJunit, readJunit } from './junit.js';
import type { PrivateFiles } from './private-files.js';
import { GREP_LISTED, withPrivateGreps } from './private-grep.js';
import { privateTextCutter } from './private-text.js';
import type { TreeOptions } from './snapshot.js';

export interface CheckOptions extends TreeOptions {
  /** Puts a command inside a sandbox. */
  wrap?: (command: readonly string[]) => string[];
}

export interface CheckSubject {
  /** The contract that the command is from. */
  frozen: Frozen;
  /** The tree to run it in: the project, or a copy of it. */
  root: string;
  items: readonly string[];
  /** The worker's answer, which the command finds in the file `$REPORT`. */
  report: string;
  /** For a guard: what its runner reported before the work, if that is known. */
  before?: TestReport;
  /** The work has yet to begin. */
  isProbe?: boolean;
}

export const OUT_OF_TIME = 'it ran out of time';
const OUTPUT_KEPT = { item: 1000, whole: 6000 };
const BATCH = { fewestItems: 100, items: 500, characters: 60_000 };

/**
 * One shell runs a batch of items, because starting a process from Node costs more than most checks do.
 * Items arrive as arguments and reach the command as `$ITEM`, so they are never parsed. Exit codes go to stdout,
 * apart from the commands' own output, which can then neither forge nor crowd them out.
 */
const EACH_ITEM = `${GREP_LISTED}
waybill_check=$1 waybill_mark=$2 waybill_looks=$3 waybill_n=0; shift 3
while [ $# -gt 0 ]; do
  export ITEM="$1" ITEM_STEM="$2" ITEM_DIR="$3"
  waybill_own=$4; shift 4
  printf '%s%s\\n' "$waybill_mark" "$waybill_n" >&2
  if $waybill_looks; then command eval "\${waybill_own:-$waybill_check}"
  else (set --; eval "\${waybill_own:-$waybill_check}")
  fi </dev/null >&2
  echo $?
  waybill_n=$((waybill_n + 1))
done`;

/**
 * Runs a check or a guard with no keys in its environment: once for each item if it mentions `$ITEM`, else once.
 * A model's reads no private file, and what it prints holds no text of one.
 */
export async function runCheck(command: string, subject: CheckSubject, options: CheckOptions): Promise<CheckRun> {
  const { frozen, root, items } = subject;
  const run: CheckRun = { command, perItem: mentionsItem(command), items: items.length, failures: [], error: null };
  const cwd = join(root, frozen.cwd);
  if (!existsSync(cwd)) return { ...run, error: `the folder ${cwd} is gone` };
  const scratch = mkdtempSync(join(options.env.TMPDIR ?? tmpdir(), 'waybill-check-'));
  try {
    writeFileSync(join(scratch, 'report.md'), subject.report);
    const files = await privateFilesOf(frozen, root, options);
    // Asked anew, since the work may have made a link or an ignored file.
    const vetting = vettingOf({ ...frozen, items: [...items] }, root);
    const error = files && (refusalOf(command, vetting) ?? (await files.refusal(pathsRead(command, vetting), cwd)));
    return error ? { ...run, error } : await runBatches(run, { ...subject, cwd, scratch, files }, options);
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return {
      ...run,
      failures: [],
      error: Date.now() >= (options.deadline ?? Number.POSITIVE_INFINITY) ? OUT_OF_TIME : error.message,
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

interface Place extends CheckSubject {
  cwd: string;
  scratch: string;
  files: PrivateFiles | null;
}

async function runBatches(run: CheckRun, place: Place, options: CheckOptions): Promise<CheckRun> {
  const { command, perItem } = run;
  const { cwd, scratch, files, frozen } = place;
  const { wrap = (argv) => [...argv], deadline = Number.POSITIVE_INFINITY, signal } = options;
  const env = {
    ...allowedEnvironment(options.env, frozen.variables),
    REPORT: join(scratch, 'report.md'),
    // With no terminal to ask on, `npx` would download a program that the project lacks.
    ...(files && { npm_config_yes: 'false' }),
    // Python would take what it compiled now for a file of the same size that is edited within the second.
    ...(place.isProbe && { PYTHONDONTWRITEBYTECODE: '1' }),
  };
  const started = Date.now();
  const secrets = listedSecrets(frozen.variables, options.env);
  let cutter: ((output: string) => string) | undefined;
  const shown = async (output: string): Promise<string> => {
    // Only a runner can have read a private file. Cutting what a grep prints would confirm a guess at a secret.
    if (files && output !== '' && runsCode(command)) cutter ??= await privateTextCutter(files, started);
    return masked(cutter?.(output) ?? output, secrets, place);
  };

  const looks = perItem && onlyLooks(command);
  const mark = randomUUID();
  const shell = ['/bin/sh', '-c', EACH_ITEM, SHELL_NAME, perItem ? command : thorough(command), mark, String(looks)];
  const start = async (batch: Batch): Promise<[Batch, ProcessResult]> => [
    batch,
    await runProcess(wrap([...shell, ...batch.words]), {
      cwd,
      env,
      signal,
      timeoutMs: deadline - Date.now(),
      maxOutput: perItem ? 1e6 : 16e6,
    }),
  ];
  // Any other command may count on being alone in the tree.
  const lanes = looks ? availableParallelism() : 1;
  const items = perItem ? place.items : [''];
  const size = Math.min(BATCH.items, Math.max(BATCH.fewestItems, items.length / lanes));

  for await (const [batch, result] of sideBySide(batchesOf(command, items, size, place), lanes, start)) {
    const codes = result.stdout.split('\n').filter(Boolean).map(Number);
    if (codes.length !== batch.items.length)
      return { ...run, error: whyUnfinished({ ...result, stderr: result.stopped ? '' : await shown(result.stderr) }) };
    const outputs = outputsOf(result.stderr, mark);
    for (const [index, item] of batch.items.entries()) {
      const [exitCode, printed] = [codes[index] ?? 1, printable(outputs.get(index) ?? '').trim()];
      const tests = perItem ? null : await testsIn(printed, { command, started, red: exitCode !== 0, shown }, place);
      if (tests) run.tests = tests;
      if (exitCode === 0 && !breakage(command, 0, printed) && !missingFileIn(printed)) continue;
      const old = place.before?.failed?.names;
      const [fresh] = old ? unmatched(tests?.failed?.names ?? [], old) : [];
      const title = fresh?.split(/ > |::/).at(-1);
      const output = excerptOf(await shown(printed), perItem ? OUTPUT_KEPT.item : OUTPUT_KEPT.whole, title);
      const broken = breakage(command, exitCode, output);
      if (broken || exitCode !== 0)
        run.failures.push({ item: perItem ? item : null, exitCode, output: withoutShellName(output) });
      else run.missingFile ??= missingFileIn(output);
      if (broken) return { ...run, error: clip(oneLine(broken), 200) };
    }
  }
  return run;
}

interface WholeRun {
  command: string;
  started: number;
  red: boolean;
  /** Takes secrets out of a text, as of the names that are stored. */
  shown(text: string): Promise<string>;
}

/** What a runner says of its tests: in its output, or else in a JUnit file. */
async function testsIn(
  printed: string,
  { command, started, red, shown }: WholeRun,
  place: Place,
): Promise<TestReport | null> {
  // Names must be the same in every copy of the project.
  const plain = async (text: string): Promise<string> => (await shown(text)).replaceAll(`${place.root}/`, '');
  const counted = readTestReport(byPackage(printed));
  if (counted && !counted.names && !red) return counted;
  if (counted) {
    const output = byPackage(await plain(printed));
    const failed = red ? readFailedTests(output) : null;
    if (failed || !red) return { ...(readTestReport(output) ?? counted), ...(failed && { failed }) };
  }
  // Looking for files takes a walk through the tree, which most green commands would pay for in vain.
  if (!red && !place.before && !/\.xml\b|junit/i.test(command)) return null;
  const documents = [printed, ...(await freshJunit(command, place.cwd, started))];
  const { failed, ...totals } = (await readJunit(documents)) ?? {};
  if (!('ran' in totals)) return counted;
  if (!red || !failed) return totals;
  return { ...totals, failed: { ...failed, names: await Promise.all(failed.names.map(plain)) } };
}

/** The results in order, from `lanes` batches at a time. None is still running when one is given. */
async function* sideBySide<T>(
  batches: AsyncIterable<Batch>,
  lanes: number,
  start: (batch: Batch) => Promise<T>,
): AsyncGenerator<T> {
  const waiting: Batch[] = [];
  for await (const batch of batches) {
    if (waiting.push(batch) === lanes) yield* await Promise.all(waiting.splice(0).map(start));
  }
  yield* await Promise.all(waiting.map(start));
}

interface Batch {
  items: string[];
  /** Four for each item: its three variables, and its own form of the command if it needs one. */
  words: string[];
}

async function* batchesOf(
  command: string,
  items: readonly string[],
  size: number,
  place: Place,
): AsyncGenerator<Batch> {
  const commandFor = place.files && withPrivateGreps(command, place.files, place);
  // A file named `-v` would be read as an option, unless the check ends its options itself.
  const endsOptions = /\s--\s/.test(command);
  let batch: Batch = { items: [], words: [] };
  let characters = 0;
  for (const item of items) {
    const named = item.startsWith('-') && !endsOptions && existsSync(join(place.cwd, item)) ? `./${item}` : item;
    const { ITEM, ITEM_STEM, ITEM_DIR } = itemVariables(named);
    const own = (await commandFor?.(named)) ?? command;
    const words = [ITEM, ITEM_STEM, ITEM_DIR, own === command ? '' : own];
    batch.items.push(item);
    batch.words.push(...words);
    characters += words.join('').length;
    if (batch.items.length < size && characters < BATCH.characters) continue;
    yield batch;
    [batch, characters] = [{ items: [], words: [] }, 0];
  }
  if (batch.items.length > 0) yield batch;
}

/** What each item's run printed, by its place in the batch. */
function outputsOf(stderr: string, mark: string): Map<number, string> {
  const pieces = stderr.split(mark).slice(1);
  return new Map(pieces.map((piece) => [Number.parseInt(piece, 10), piece.slice(piece.indexOf('\n') + 1)]));
}

function whyUnfinished({ stopped, startError, stderr }: ProcessResult): string {
  if (stopped) return stopped === 'timeout' ? OUT_OF_TIME : 'it was stopped';
  return startError ?? (clip(oneLine(stderr), 300) || 'its shell was killed');
}
