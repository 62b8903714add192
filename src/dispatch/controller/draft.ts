// A contract for the rest of what the controller has been doing by hand. It is a guess from the calls so far.
import { extname, isAbsolute, relative } from 'node:path';
import { clip } from '../../core/text.js';
import { changeOf, SHELL_WORD, type Step, type ToolCall } from './call.js';

interface Draft {
  items?: string[];
  step: string;
  output: string;
  check: string;
}

const MOST_LEFT_OUT = 30;
const LONGEST_STEP = 400;
const BLANK: Draft = {
  step: '<what is left to do>',
  output: '<what comes back>',
  check: '<a command that fails now and passes after the work>',
};
const ITEMS_BLANK = ['<a glob, or a list of what is left>'];
const ITEM_CHECK_BLANK = '<a command that fails for "$ITEM" now and passes after the work>';
/** Long enough to mean one thing in a project. */
const NAME = /^[A-Za-z_]\w{3,}$/;
/** `sed -i s/old/new/`, where `old` is a plain word. */
const SUBSTITUTION = /\b(?:sed|perl) .*-\w*i.*?\bs([/|#])(?:\\b)?(\w+)(?:\\b)?\1(.*?)\1/;

/** The fenced block. What can't be told from the calls stands in angle brackets. */
export function draftContract({ work }: ToolCall, done: readonly Step[], cwd: string): string {
  let draft = BLANK;
  if (work.kind === 'command' && done.length > 0) draft = ofCommands(work.command.trim(), done, cwd);
  if (work.kind === 'edit' && done.length > 0) draft = ofEdits(work, done, cwd);
  // JSON keeps a command's own quotes, line feeds and fences inside their value.
  const text = (value: string): string =>
    /[\p{Cc}`]/u.test(value) ? JSON.stringify(value).replaceAll('`', '\\u0060') : `'${value.replaceAll("'", "''")}'`;
  const { items, step, output, check } = draft;
  return [
    '```waybill',
    ...(items ? [`items: [${items.map(text).join(', ')}]`] : []),
    `step: ${text(step)}`,
    `output: ${text(output)}`,
    `check: ${text(check)}`,
    '```',
  ].join('\n');
}

function ofCommands(command: string, done: readonly Step[], cwd: string): Draft {
  const wordsOf = (text: string): string[] => text.match(SHELL_WORD) ?? [];
  const unquoted = (word = ''): string => word.replace(/^(["'])(.*)\1$/s, '$2');
  const words = wordsOf(command);
  const others = done.map(({ text }) => wordsOf(text));
  const varying = words.flatMap((word, at) => (others.some((other) => other[at] !== word) ? [at] : []));
  const [place = 0] = varying;
  // Only where one thing changes from call to call is it plain what the item is.
  const hasOneItem = [words, ...others].every(
    (each) => each.length === words.length && varying.every((at) => each[at] === each[place]),
  );
  if (!hasOneItem || command.length > LONGEST_STEP) {
    const step = `For each item, do as this command does for one: ${clip(command, LONGEST_STEP)}`;
    return { ...BLANK, items: ITEMS_BLANK, step, check: ITEM_CHECK_BLANK };
  }
  let at = 0;
  const general = command.replace(SHELL_WORD, (word) => (varying.includes(at++) ? '"$ITEM"' : word));
  const [, , old = '', replacement = ''] = SUBSTITUTION.exec(general) ?? [];
  const finished = others.map((other) => unquoted(other[place]));
  // After a `cd`, paths start elsewhere.
  const items = /\bcd /.test(command) ? ITEMS_BLANK : itemsLeft(unquoted(words[place]), finished, cwd);
  const step = `For each item, run: ${general}`;
  if (!old || replacement.includes(old)) return { ...BLANK, items, step, check: ITEM_CHECK_BLANK };
  return { items, step, output: 'The edited files.', check: `! grep -q ${old} "$ITEM"` };
}

function ofEdits(edit: { path: string; before: string; after: string }, done: readonly Step[], cwd: string): Draft {
  const { removed, added } = changeOf(edit);
  const [gone = '', come = ''] = [removed[0], added[0]];
  // A file that was edited in one place may have more, so none is left out.
  const items = itemsLeft(
    edit.path,
    done.map(({ text }) => text),
    cwd,
  ).slice(0, 1);
  const output = 'The edited files.';
  const isRename = removed.length === 1 && added.length === 1 && NAME.test(gone) && NAME.test(come);
  if (isRename && !edit.after.split(/\W+/).includes(gone))
    return { items, step: `Replace ${gone} with ${come}.`, output, check: `! grep -qw ${gone} "$ITEM"` };
  // Any other word that comes or goes may rightly be elsewhere, so a search for it is no check.
  const [before, after] = changedLines(edit).map((text) => JSON.stringify(clip(text, LONGEST_STEP / 2)));
  const step = `Wherever it applies, make the edit that turns ${before} into ${after}.`;
  return { items, step, output, check: ITEM_CHECK_BLANK };
}

/** Both sides without the lines that they share, but for one where a side would have none. */
function changedLines({ before, after }: { before: string; after: string }): string[] {
  const sides = [before.split('\n'), after.split('\n')] as const;
  for (const end of [-1, 0])
    while (sides.every((lines) => lines.length > 1) && sides[0].at(end) === sides[1].at(end))
      for (const lines of sides) lines.splice(end, 1);
  return sides.map((lines) => lines.join('\n').trim());
}

/** A glob over the folder and file type that the paths share, and then those that are done, each left out. */
function itemsLeft(next: string, finished: readonly string[], cwd: string): string[] {
  const paths = [...new Set([next, ...finished].map((path) => (isAbsolute(path) ? relative(cwd, path) : path)))].map(
    (path) => path.replace(/^\.\//, ''),
  );
  const [first = '', ...others] = paths;
  const isPlain = (path: string): boolean =>
    /^(?!\.\.)[\p{L}\p{N}_@./ -]+$/u.test(path) && /\/|\.\p{L}\w*$/u.test(path);
  if (!paths.every(isPlain)) return ITEMS_BLANK;
  if (others.length === 0) return paths;
  const folders = first.split('/').slice(0, -1);
  while (folders.length > 0 && !others.every((path) => path.startsWith(`${folders.join('/')}/`))) folders.pop();
  const isFlat = paths.every((path) => path.split('/').length === folders.length + 1);
  const extension = others.every((path) => extname(path) === extname(first)) ? extname(first) : '';
  const glob = [...folders, ...(isFlat ? [] : ['**']), `*${extension}`].join('/');
  return [glob, ...(others.length > MOST_LEFT_OUT ? [] : others.map((path) => `!${path}`))];
}
