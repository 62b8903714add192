// The commands in a worker's log that can change files which they never name.
import { basename } from 'node:path';
import type { Command } from 'unbash';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import type { ToolLog } from '../core/worker.js';
import { isTestFile } from '../inspect/tools.js';

const READ_ONLY = /^(cat|grep|rg|ls|head|tail|wc|diff|cmp|test|\[|stat|file|echo|printf|cd|pwd|nl|pytest)$/;
const NAMES_ITS_FILES = /^(rm|mv|cp|mkdir|rmdir|touch|tee|sed|perl|chmod|ln|truncate)$/;
const WRITES_NOTHING =
  /^(awk|sort|uniq|cut|tr|jq|tree|du|which|true|false|sleep|export|date|env|basename|dirname|realpath|fd|ag|egrep|ps)$/;
const ASKS_ELSEWHERE = /^(gh|curl|docker|kubectl)$/;
const FETCHES_FILES = /^(-\w*[oO]|--output|--remote-name|checkout|sync|clone|download|cp|run|exec|compose)$/;
const GIT_CHANGES_FILES =
  /^(rm|mv|reset|stash|checkout|restore|switch|clean|apply|checkout-index|am|merge|rebase|cherry-pick|revert|pull)$/;
const CHECKS =
  /\b(test|tests|lint|build|check|typecheck|vet|clippy|tsc|eslint|biome|ruff|mypy|pyright|flake8|pylint|vitest|jest|mocha|pytest|unittest|install|ci)\b(?![./])/;
const FIXES = /^(--(fix|write|add-noqa|suppress|update|apply|in-place)|-[uwi]$|.*(:fix|format|fmt)$)/;
const WRITES_INLINE =
  /write|unlink|remove|rename|replace\(|rm\w*\(|shutil|truncate|["'][wa]b?\+?["']|exec|subprocess|system\(/i;

export interface Sweep {
  line: string;
  /** The only files that it can change, as it spells them. Absent when it could change any. */
  files?: string[];
  /** What it takes away is kept in the stash. */
  stashes?: boolean;
}

/** Commands that change files without naming them. */
export interface Sweeps {
  /** They throw changes away: `git reset --hard`, `git stash`, `git checkout .`, `git clean`. */
  discarding: Sweep[];
  /** They may write anything: a script, a formatter, a patch, a loop. */
  writing: Sweep[];
}

export function sweepsOf(toolLog: ToolLog): Sweeps {
  const sweeps: Sweeps = { discarding: [], writing: [] };
  const stashed: Sweep[] = [];
  for (const { command: line, failed } of toolLog.commands) {
    for (const command of simpleCommands(line)) {
      const [path = '', ...args] = wordsOf(command);
      const program = basename(path);
      const inline = command.redirects.flatMap((each) => (each.type === 'HereDoc' ? [each.body.text] : []));
      const kind = sweepOf(program, args, inline);
      const isStash = program === 'git' && args.includes('stash');
      if (isStash && kind) stashed.push({ line, stashes: !args.some((word) => /^(drop|clear)$/.test(word)) });
      else if (isStash && !failed && args.some((word) => /^(pop|apply)$/.test(word))) stashed.pop();
      else if (kind) sweeps[kind].push({ line, files: kind === 'discarding' ? filesRestored(args) : undefined });
    }
  }
  sweeps.discarding.push(...stashed);
  return sweeps;
}

/** Whether one of these could have changed the file at this path. */
export function reaches(sweeps: readonly Sweep[], path: string): boolean {
  return sweeps.some(
    ({ files }) => !files || files.some((file) => `/${path}`.endsWith(`/${file}`) || file.endsWith(`/${path}`)),
  );
}

/** `git checkout -- a.js` throws away only that file's changes. */
function filesRestored(args: readonly string[]): string[] | undefined {
  const start = Math.max(
    args.indexOf('--'),
    args.findIndex((word) => /^(checkout|restore)$/.test(word)),
  );
  const operands = args.slice(start + 1).filter((word) => !/^(-|HEAD$)/.test(word));
  const areFiles = start >= 0 && operands.length > 0 && operands.every((word) => /^[^*?$]*\w\.[a-z]\w*$/i.test(word));
  return areFiles ? operands.map((word) => word.replace(/^(\.+\/)+/, '')) : undefined;
}

function gitAction(args: readonly string[]): string[] {
  return args.filter((word, index) => !/^-[cC]$/.test(args[index - 1] ?? '') && !/^(-[cCP]|--no-pager)$/.test(word));
}

/** Whether a simple command changes no file, but by a redirection. */
export function onlyReads(program: string, args: readonly string[]): boolean {
  if (program === 'git') return !GIT_CHANGES_FILES.test(gitAction(args)[0] ?? '');
  if (program === 'sed') return !args.some((word) => /^(-\w*i|--in-place)/.test(word));
  if (ASKS_ELSEWHERE.test(program)) return !args.some((word) => FETCHES_FILES.test(word));
  if (program === 'find' || program === 'xargs') {
    const started =
      program === 'xargs' ? args : args.slice(args.findIndex((word) => /^-exec/.test(word)) + 1 || args.length);
    const name = started.find((word) => /^[a-z]/.test(word));
    return !args.includes('-delete') && (!name || READ_ONLY.test(name));
  }
  return program === '' || READ_ONLY.test(program) || (WRITES_NOTHING.test(program) && !args.includes('inplace'));
}

/** False when a log shows that its agent can have changed no file. */
export function mayHaveWritten({ edits, commands }: ToolLog): boolean {
  const writes = (command: Command): boolean => {
    const [path = '', ...args] = wordsOf(command);
    return (
      !onlyReads(basename(path), args) || filesRedirectedTo(command).some((file) => !/^(\d|\/dev\/.*)$/.test(file))
    );
  };
  return edits.length > 0 || commands.some(({ command }) => simpleCommands(command).some(writes));
}

export function filesRedirectedTo({ redirects }: Command): string[] {
  return redirects.flatMap((each) =>
    each.type === 'Redirect' && each.operator.includes('>') ? [each.target?.value ?? ''] : [],
  );
}

function sweepOf(program: string, args: readonly string[], inline: readonly string[]): keyof Sweeps | null {
  if (program !== 'pytest' && onlyReads(program, args)) return null;
  if (program === 'git') {
    const [action = '', ...rest] = gitAction(args);
    const has = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
    const discards: Record<string, boolean> = {
      reset: has(/^--(hard|merge|keep)$/),
      stash: !has(/^(list|show|pop|apply|create)$/),
      checkout: !has(/^-[bB]$/),
      restore: !has(/^(--staged|-S)$/) || has(/^(--worktree|-W)$/),
      switch: has(/^(-f|--force|--discard-changes)$/),
      clean: !has(/^(-\w*n|--dry-run)/),
      apply: has(/^(-R|--reverse)$/),
      'checkout-index': true,
    };
    if (discards[action] === true) return 'discarding';
    return /^(apply|am|merge|rebase|cherry-pick|revert|pull)$/.test(action) ? 'writing' : null;
  }
  if (NAMES_ITS_FILES.test(program)) return args.slice(-1).some((word) => word.includes('$')) ? 'writing' : null;
  if (program === 'find' || program === 'xargs') return 'writing';
  const code = [...inline, ...args.filter((_, index) => /^(-[cep]|--eval)$/.test(args[index - 1] ?? ''))];
  if (code.length > 0 && /^(node|python[\d.]*|ruby)$/.test(program))
    return WRITES_INLINE.test(code.join()) ? 'writing' : null;
  if (/^(node|tsx|python[\d.]*|ruby|(ba)?sh)$/.test(program) && /^[^-]/.test(args[0] ?? ''))
    return isTestFile(args[0] ?? '') ? null : 'writing';
  return CHECKS.test([program, ...args].join(' ')) && !args.some((word) => FIXES.test(word)) ? null : 'writing';
}

/** For a path, whether the worker ran a command that throws away its changes. */
export function discardedBy(toolLog: ToolLog): (path: string) => boolean {
  const { discarding } = sweepsOf(toolLog);
  return (path) => reaches(discarding, path);
}
