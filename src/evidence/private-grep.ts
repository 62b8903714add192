// Keeps a model's grep from private text that it does not name. grep can leave files out only by their last name, so
// `grep -r` is given the files that it may read instead. What a runner pipes to it loses each line with a secret.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import picomatch from 'picomatch';
import { isRunner } from '../core/contract/allow.js';
import { type GrepCall, isGrep, readGrep } from '../core/contract/grep-arguments.js';
import { plainCommands, REPORT, withItem } from '../core/contract/plain-command.js';
import { shellQuote } from '../core/text.js';
import { realPath } from '../system/project.js';
import { isFolder, type PrivateFiles } from './private-files.js';
import { privatePatterns } from './private-text.js';

/** Runs a grep on the files of a list, in as many parts as they need, and exits as one grep would. */
export const GREP_LISTED = `waybill_grep() {
  waybill_list=$1 waybill_quiet=$2; shift 2
  [ -s "$waybill_list" ] || { "$@" /dev/null >/dev/null; return; }
  { waybill_codes=$(xargs -0 /bin/sh -c '"$@" >&3; echo $?' "$0" "$@" <"$waybill_list") || return 2; } 3>&1
  case $waybill_quiet:$waybill_codes in
    true:*0*) return 0 ;;
    *127*) return 127 ;;
    *[2-9]*) return 2 ;;
    *0*) return 0 ;;
  esac
  return 1
}`;

/** Gives, for an item, a model's command in the form that is run. The lists go into `scratch`. */
export function withPrivateGreps(
  line: string,
  files: PrivateFiles,
  { cwd, scratch }: { cwd: string; scratch: string },
): (item: string) => Promise<string> {
  const commands = plainCommands(line);
  let sieve: string | undefined;
  const lists = new Map<string, string>();
  const listOf = async (call: GrepCall): Promise<string> => {
    const key = JSON.stringify([call.operands, call.filters]);
    const known = lists.get(key);
    if (known) return known;
    const list = join(scratch, `files-${lists.size}`);
    const names = await searched(call, files, cwd);
    writeFileSync(list, names.map((name) => `${name === REPORT ? join(scratch, 'report.md') : name}\0`).join(''));
    lists.set(key, list);
    return list;
  };

  return async (item) => {
    let text = line;
    for (const { words, start, end } of commands.toReversed()) {
      const [program = '', ...args] = words.map((word) => withItem(word, item));
      if (isRunner(program) && /^(\s|\\\n)*\|/.test(line.slice(end))) {
        sieve ??= await sieveOf(files, scratch);
        text = text.slice(0, end) + sieve + text.slice(end);
      }
      const call = isGrep(program) ? readGrep(args) : null;
      if (!call?.recursive) continue;
      // A folder that an earlier command of the line makes is not searched.
      const plain = [...call.options, '--directories=skip', '--'];
      const hasFolder = call.operands.some((operand) => isFolder(placeOf(operand, cwd)));
      const quiet = call.options.some(
        (option, at) => /^(-\w*q|--quiet|--silent)/.test(option) && call.options[at - 1] !== '-e',
      );
      const rewritten = hasFolder
        ? ['waybill_grep', await listOf(call), String(quiet), program, '-H', ...plain]
        : [program, ...call.filters.map(({ kind, glob }) => `--${kind}=${glob}`), ...plain, ...call.operands];
      text = text.slice(0, start) + rewritten.map(quoted).join(' ') + text.slice(end);
    }
    return text;
  };
}

async function sieveOf(files: PrivateFiles, scratch: string): Promise<string> {
  const stages = Object.entries(await privatePatterns(files)).map(([kind, patterns]) => {
    if (patterns.length === 0) return '';
    writeFileSync(join(scratch, kind), `${patterns.join('\n')}\n`);
    return ` | grep -av${kind === 'short' ? 'w' : ''}Ff ${shellQuote(join(scratch, kind))}`;
  });
  return stages.join('');
}

/** The filters are applied here: on a file that it is given by name, grep would match them against folders' names too. */
async function searched({ operands, filters }: GrepCall, files: PrivateFiles, cwd: string): Promise<string[]> {
  const plainGlob = { dot: true, nonegate: true, nobrace: true, noextglob: true, posix: true };
  const rules = filters.map(({ kind, glob }) => ({
    kind,
    matches: picomatch(glob.replace(/\/+$/, '') || '/', plainGlob),
  }));
  const ofFiles = rules.filter(({ kind }) => kind !== 'exclude-dir');
  const skipsFolder = (name: string): boolean =>
    rules.some(({ kind, matches }) => kind === 'exclude-dir' && matches(name));
  // The last that matches decides. With none, a file is searched unless the first is an --include.
  const takesFile = (name: string): boolean => {
    const decisive = ofFiles.findLast(({ matches }) => matches(basename(name)));
    return decisive ? decisive.kind === 'include' : ofFiles[0]?.kind !== 'include';
  };
  const names: string[] = [];
  for (const operand of operands) {
    const place = placeOf(operand, cwd);
    if (!isFolder(place)) {
      names.push(operand);
      continue;
    }
    const prefix = operand.replace(/\/*$/, '/');
    for (const name of await files.readableIn(realPath(place)))
      if (!name.split('/').slice(0, -1).some(skipsFolder)) names.push(prefix + name);
  }
  return names.filter(takesFile);
}

function placeOf(operand: string, cwd: string): string {
  return operand.startsWith('/') ? operand : `${cwd}/${operand}`;
}

function quoted(word: string): string {
  return word.split(REPORT).map(shellQuote).join('"$REPORT"');
}
