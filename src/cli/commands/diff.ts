import { type Command, Option } from 'commander';
import { Ledger } from '../../ledger/ledger.js';
import { diffKept } from '../../run/review/diff.js';
import { waybillHome } from '../../system/home.js';
import { formatName, formatPatch, formatStat } from '../../views/diff.js';
import { wholeNumber } from '../flags.js';
import { examples, printJson, warn } from '../output.js';

interface DiffFlags {
  attempt?: number;
  stat?: boolean;
  nameOnly?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', 'a dispatch, or the start of its id')
    .argument('[paths...]', "only these files, folders or globs; '!PATH' leaves one out")
    .option('--attempt <n>', "one attempt's patch, counted as `waybill log ID` shows them", wholeNumber(1))
    .addOption(new Option('--stat', 'the lines added and removed in each file').conflicts(['nameOnly', 'json']))
    .addOption(new Option('--name-only', "the files' names").conflicts('json'))
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill diff d4k2 --stat', 'waybill diff d4k2 src/cart', 'waybill diff d4k2 > rename.patch'),
    )
    .action(diffAction);
}

async function diffAction(id: string, paths: string[], { attempt, stat, nameOnly, json }: DiffFlags): Promise<void> {
  const { stdout, env } = process;
  const readable = Boolean(stat || (stdout.isTTY && !json));
  const context = { ledger: new Ledger(waybillHome()), env };
  const { patch, ...diff } = await diffKept(context, id, { attempt, paths, cwd: process.cwd(), readable });
  const coloured = Boolean(stdout.isTTY) && !env.NO_COLOR && env.TERM !== 'dumb';
  const names = diff.files.flatMap(({ from, path }) => (from ? [from, path] : path));
  if (json) return printJson(diff);
  if (stat) stdout.write(`${formatStat(diff.files, coloured)}\n`);
  else if (nameOnly) stdout.write(`${(stdout.isTTY ? names.map(formatName) : names).join('\n')}\n`);
  else stdout.write(readable ? `${formatPatch(patch, coloured)}\n` : patch);
  if (diff.verdict !== 'accepted') warn(`Its verdict is ${diff.verdict ?? 'unknown'}: waybill log ${diff.id}`);
}
