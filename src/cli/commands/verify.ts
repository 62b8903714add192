import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { count, listSome, oneLine } from '../../core/text.js';
import { describeWeakening, permitFor, type Weakened } from '../../core/verdict/weakened.js';
import type { TreeOptions } from '../../evidence/snapshot.js';
import type { VerifiedKept } from '../../library/review.js';
import type { TreeRequest, Verified, verifyTree } from '../../library/verify-tree.js';
import { withCachedBundle } from '../../system/cached-bundle.js';
import { waybillHome } from '../../system/home.js';
import { packageRoot } from '../../system/package-root.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, tellUser, warn, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

/** V8 would spend longer optimising the parser, and sharing out its garbage, than the command spends at work. */
const SHORT_RUN = '--no-wasm-tier-up --no-wasm-dynamic-tiering --wasm-lazy-validation --no-opt --no-parallel-scavenge';
const USUAL_RUN = '--wasm-tier-up --wasm-dynamic-tiering --no-wasm-lazy-validation --opt --parallel-scavenge';

interface VerifyFlags {
  base: string;
  dispatch?: string;
  attempt?: number;
  policy?: string;
  permit?: string[];
  checkTimeout: number;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[contract]', 'a contract file, whose check and guard are run too')
    .option('--base <ref>', 'the commit to compare the working tree with', 'HEAD')
    .addOption(new Option('--dispatch <id>', "judge a run's kept patch again, under this contract").conflicts('base'))
    .option(
      '--attempt <n>',
      "with --dispatch: one attempt's patch, counted as `waybill log ID` shows them",
      wholeNumber(1),
    )
    .option('--policy <file>', 'with --dispatch: the policy to use')
    .option(
      '--permit <kind-or-glob>',
      'findings that are meant; may be repeated',
      (entry: string, earlier: string[] = []) => [...earlier, entry],
    )
    .option('--check-timeout <seconds>', 'for the check and the guard', wholeNumber(1), 1800)
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill verify',
        'waybill verify rename.yaml --base main --json',
        'waybill verify rename.yaml --dispatch d4k2',
      ),
    )
    .action(withExitCode(verifyAction));
}

async function verifyAction(contract: string | undefined, flags: VerifyFlags): Promise<number> {
  const { base, dispatch, attempt, policy, permit, checkTimeout, json } = flags;
  if (dispatch !== undefined && contract) return rejudgeAction(dispatch, contract, flags);
  const isId = /^d[0-9a-z]{9}$/.test(contract ?? '') && !existsSync(contract ?? '');
  if (isId || dispatch !== undefined || attempt || policy)
    throw new WaybillError('to judge a kept patch again, name both the contract and the dispatch', {
      hint: `For example: waybill verify rename.yaml --dispatch ${dispatch ?? (isId ? contract : 'ID')}`,
    });
  const options = { env: process.env, signal: stopSignal(), deadline: Date.now() + checkTimeout * 1000 };
  const verified = await launch({ cwd: process.cwd(), base, contract, permit }, options);
  const inActions = process.env.GITHUB_ACTIONS === 'true';
  if (json && inActions) print(JSON.stringify(verified, null, 2).replaceAll('##[', '##\\u005b'));
  else if (json) printJson(verified);
  else print(inActions ? withoutCommands(describe(verified)) : describe(verified));
  // The runner reads both streams, and JSON stays whole on its own.
  if (inActions) for (const finding of verified.weakened) (json ? warn : print)(annotation(finding));
  if (verified.verdict === 'blocked') return EXIT.blocked;
  return verified.verdict === 'refuted' ? EXIT.no : EXIT.done;
}

async function rejudgeAction(id: string, file: string, flags: VerifyFlags): Promise<number> {
  const { attempt, policy, permit, checkTimeout: checkTimeoutSeconds, json } = flags;
  const { verifyKept } = await import('../../library/review.js');
  const options = { attempt, policy, permit, checkTimeoutSeconds, signal: stopSignal(), onNotice: tellUser };
  const verified = await verifyKept(id, { file }, { ...options, author: 'person' });
  if (json) printJson(verified);
  else print(describe(verified, standingOf(verified)));
  if (verified.verdict === 'blocked') return EXIT.blocked;
  return verified.verdict === 'accepted' ? EXIT.done : EXIT.no;
}

function standingOf({ id, verdict, earlier, recorded, changed }: VerifiedKept): string {
  const judged = `The work changes ${count(changed.length, 'file')}. No worker was started, and your working tree is untouched.`;
  const standing = recorded && verdict !== earlier ? `was ${earlier}, and is now ${verdict}` : `stays ${earlier}`;
  const next = verdict === 'accepted' ? `\nTo read it: waybill diff ${id}\nTo apply it: waybill apply ${id}` : '';
  return `${judged}\nDispatch ${id} ${standing}.${next}`;
}

/** Starting up is most of an inspection's time, so it is a bundle of its own. Contracts stay outside it. */
function launch(request: TreeRequest, options: TreeOptions): Promise<Verified> {
  const cache = { home: waybillHome(), name: 'verify' };
  return withCachedBundle(
    join(packageRoot, 'dist/verify.cjs'),
    cache,
    async (bundle: { verifyTree: typeof verifyTree }) => {
      setFlagsFromString(SHORT_RUN);
      const verified = await bundle.verifyTree(request, options, () => import('../../library/verify-contract.js'));
      // Cached code is good only under the flags that it was saved with.
      setFlagsFromString(USUAL_RUN);
      return verified;
    },
  );
}

function describe(verified: Verified, standing?: string): string {
  const { verdict, reason, weakened, problems, notes, uncovered, changed, base } = verified;
  const refuting = weakened.filter(({ refutes }) => refutes);
  return [
    `${verdict.toUpperCase()}: ${oneLine(reason)}.`,
    ...weakened.map((finding) => `${finding.refutes ? '-' : 'Note:'} ${oneLine(describeWeakening(finding))}`),
    ...problems.map(({ item, text, output }) =>
      [`- ${oneLine(item === null ? text : `${item}: ${text}`)}`, output?.replace(/^/gm, '    | ') ?? []]
        .flat()
        .join('\n'),
    ),
    ...notes.map((note) => `Note: ${oneLine(note)}`),
    uncovered.length > 0 && `Not covered: ${oneLine(listSome(uncovered, 5))}`,
    standing ?? `${count(changed.length, 'file')} changed since ${base.slice(0, 12)}.`,
    refuting.length > 0 &&
      `If that is meant, pass --permit with its kind or path, or say \`${permitFor(refuting)}\` in a contract.`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** No line starts with the change's own text, but the runner also obeys its older form of command anywhere in a line. */
function withoutCommands(text: string): string {
  return text.replaceAll('##[', '## [');
}

/** A workflow command of GitHub Actions, which shows the finding on its line of the pull request. */
function annotation({ kind, path, line, detail, refutes }: Weakened): string {
  const escaped = (text: string, marks: RegExp): string => text.replace(marks, encodeURIComponent);
  const place = `file=${escaped(path, /[%\r\n:,]/g)}${line === null ? '' : `,line=${line}`}`;
  return `::${refutes ? 'error' : 'notice'} ${place},title=${kind}::${escaped(detail, /[%\r\n]/g)}`;
}
