import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import type { VerifiedKept } from '../../library/review.js';
import { locate, verifyTree } from '../../library/verify-tree.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, tellUser, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';
import { describe, tell } from '../verify/tell.js';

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
  const request = { cwd: process.cwd(), base, permit };
  if (!contract) return tell(await verifyTree(request, options), json);
  const { verifyContract } = await import('../../library/verify-contract.js');
  return tell(await verifyContract({ ...request, ...(await locate(request, options)), contract }, options), json);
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
