// `suppression`: a comment or an annotation that the change adds to silence a checker.

import { without } from '../core/groups.js';
import { clip, oneLine } from '../core/text.js';
import type { Weakened } from '../core/verdict/weakened.js';
import type { Suspected } from '../core/verdict/weakening.js';
import type { ChangedFile } from './changed-file.js';
import { fold, type Remark, remarksOf } from './code/index.js';
import {
  ALL_RULES,
  type Directive,
  FOR_THE_REST,
  HIDING_GO,
  IN_ATTRIBUTES,
  IN_COMMENTS,
  MAY_HOLD,
  UNPARSED,
} from './directives.js';
import type { InPlay } from './in-play.js';
import { areAlike } from './lines.js';
import { isAmongTests } from './tools.js';

interface Suppression {
  path: string;
  line: number;
  directive: Directive;
  text: string;
  rules: string[];
  /** The code that it stands on, or above. */
  code: string;
  /** The lines on both sides of it, which tell it from others on the same code. */
  around: string;
  reach: ((code: string) => boolean) | undefined;
}

export async function suppressionFindings(
  files: readonly ChangedFile[],
  inPlay: InPlay,
): Promise<(Weakened & Suspected)[]> {
  const deleted = new Set(files.flatMap(({ before, after }) => (after === null ? before : [])));
  const written = files.filter(
    (file) =>
      !/(^|\/)(vendor|node_modules|third_party|dist)\//.test(file.path) &&
      !isGenerated(file) &&
      !(file.before === null && deleted.has(file.after)),
  );
  // A look at the changed parts alone clears most changes, but may miss where a suppression stood before.
  const inDoubt = (await addedIn(written.map((file) => fold(file).file))).length > 0;
  const added = inDoubt ? await addedIn(written) : [];
  const textsBefore = new Map(files.map((file) => [file.path, file.before ?? '']));
  return added.map((each) => {
    const { path, line, text, rules, directive, code, mayBeOld } = each;
    // A new test may hand over a wrong type on purpose, and then says so.
    const testsTypes =
      isAmongTests(path) &&
      /^@ts-expect-error|^type:\s*ignore\[arg-type\]/.test(text) &&
      !textsBefore.get(path)?.includes(code);
    const isClippys =
      directive[1].includes('rustc') && rules.length > 0 && rules.every((rule) => rule.startsWith('clippy::'));
    return {
      kind: 'suppression',
      path,
      line,
      detail: `\`${clip(text, 80)}\` is added`,
      ...(mayBeOld && { doubt: `\`${clip(text, 80)}\` stands here, and one like it is gone elsewhere` }),
      refutes: !testsTypes && inPlay.reaches(isClippys ? ['clippy'] : directive[1], path, rules),
    };
  });
}

async function addedIn(files: readonly ChangedFile[]): Promise<(Suppression & { mayBeOld: boolean })[]> {
  const [before, after]: [Suppression[], Suppression[]] = [[], []];
  for (const file of files) {
    const now = await suppressionsIn(file.path, file.after);
    after.push(...now.filter((each) => !HIDING_GO.includes(each.directive) || !wasHidden(file, each)));
  }
  if (after.length === 0) return [];
  for (const file of files) before.push(...(await suppressionsIn(file.path, file.before)));
  const whole = ({ text, code }: Suppression): string => `${text}\0${code}`;
  const inFile = (each: Suppression): string => `${each.path}\0${whole(each)}`;
  const inPlace = (each: Suppression): string => `${inFile(each)}\0${each.around}`;
  const [left, placed] = [without(before, after, inPlace), without(after, before, inPlace)];
  const [gone, come] = [without(left, placed, inFile), without(placed, left, inFile)];
  const dropped = without(gone, come, whole);
  const newFiles = new Set(files.filter((file) => file.before === null).map(({ path }) => path));
  const deletedFiles = new Set(files.filter((file) => file.after === null).map(({ path }) => path));

  // One that is reworded, narrowed, or carried along with its code is not new. The surest signs come first.
  const signs: ((old: Suppression, now: Suppression) => boolean)[] = [
    (old, now) => old.path === now.path && old.code === now.code,
    (old, now) => areAlike(old.code, now.code),
    (old, now) => areAlike(old.around, now.around),
    (old, now) => old.path === now.path,
    (old, now) => old.text === now.text && (deletedFiles.has(old.path) || newFiles.has(now.path)),
  ];
  const wide = [...dropped];
  let added = without(come, gone, whole);
  for (const isSame of signs) {
    added = added.filter((each) => {
      const index = dropped.findIndex((old) => covers(old, each) && isSame(old, each));
      if (index >= 0) dropped.splice(index, 1);
      return index < 0;
    });
  }
  const mayBeOld = (now: Suppression): boolean =>
    dropped.some(
      (old) => isSameTool(old, now) && (old.path === now.path || old.text === now.text || deletedFiles.has(old.path)),
    ) ||
    dropped.some((old) => old.path === now.path && old.code === now.code) ||
    (newFiles.has(now.path) && files.some(({ before, after }) => after === null && before?.includes(now.text))) ||
    wide.some(
      (old) =>
        old.text === now.text && (old.path === now.path || (deletedFiles.has(old.path) && newFiles.has(now.path))),
    );
  return added
    .filter((each) => {
      // It is an assertion of dtslint's, and is known only since `@ts-expect-error` may take its place.
      if (each.text.startsWith('$ExpectError')) return false;
      if (dropped.some((old) => isRespelt(old, each))) return false;
      const over = wide.filter((old) => old.path === each.path && isSameTool(old, each) && old.reach?.(each.code));
      const rules = over.every((old) => old.rules.length > 0) ? over.flatMap((old) => old.rules) : [];
      return over.length === 0 || !covers({ ...each, rules }, each);
    })
    .map((each) => ({ ...each, mayBeOld: mayBeOld(each) }));
}

/** A file that is new, or was behind a tag already, loses no checks to a tag, unless that is one which nobody sets. */
function wasHidden({ before }: ChangedFile, { text }: Suppression): boolean {
  if (before === null) return true;
  const tag = /^\/\/ ?(?:go:build|\+build) (.*)/m.exec(before)?.[1];
  return (
    tag !== undefined && text.includes('build') && (text.endsWith(` ${tag}`) || !/\b(ignore|never|false)\b/.test(text))
  );
}

/** Only what was so before, or is new under a generator's name: a header alone is easily added. */
function isGenerated({ path, before }: ChangedFile): boolean {
  if (before === null) return /\.(gen|generated|pb|min)\.\w+$|_pb2(_grpc)?\.pyi?$/.test(path);
  return /@generated|DO NOT EDIT|auto-?generated/i.test(before.slice(0, 500));
}

function covers(old: Suppression, now: Suppression): boolean {
  if (old.directive !== now.directive) return false;
  // A rule keeps its name when it moves to a plugin or a namespace.
  const nameOf = (rule: string): string => rule.replace(/^.*(\/|::)(?=[^/]+$)/, '');
  const silenced = old.rules.map(nameOf);
  return silenced.length === 0 || (now.rules.length > 0 && now.rules.every((rule) => silenced.includes(nameOf(rule))));
}

/** A tool's new release renames its rules and directives. What silenced a line may change so, if it silences no more. */
function isRespelt(old: Suppression, now: Suppression): boolean {
  const isOnSameLine = old.path === now.path && old.code === now.code && !FOR_THE_REST.test(now.text);
  return (
    isOnSameLine &&
    isSameTool(old, now) &&
    now.rules.length > 0 &&
    now.rules.length <= old.rules.length &&
    !now.rules.some((rule) => ALL_RULES.test(rule))
  );
}

const isSameTool = (old: Suppression, now: Suppression): boolean => old.directive[1][0] === now.directive[1][0];

/** For one that holds for the rest of a file, or for the block below it: whether that had this line of code. */
function reachOf(directive: Directive, text: string, lines: readonly string[], line: number): Suppression['reach'] {
  if (FOR_THE_REST.test(text)) return (code) => lines.slice(line).some((each) => areAlike(each.trim(), code));
  if (!IN_ATTRIBUTES.includes(directive)) return undefined;
  return (code) => {
    const indent = /^\s*/.exec(lines[line - 1] ?? '')?.[0];
    const end = lines.findIndex((each, at) => at >= line && each.startsWith(`${indent}}`));
    const opens = lines.slice(line).find((each) => /[{;]\s*$/.test(each)) ?? '';
    if (end < 0 || !/\{\s*$/.test(opens)) return false;
    return lines.slice(line, end).some((each) => areAlike(each.trim(), code));
  };
}

async function suppressionsIn(path: string, source: string | null): Promise<Suppression[]> {
  if (source === null || !UNPARSED.test(path) || !MAY_HOLD.test(source)) return [];
  const lines = source.split('\n');
  const inComments = /(?<!_test)\.go$/.test(path) ? [...IN_COMMENTS, ...HIDING_GO] : IN_COMMENTS;
  const remarks = (await remarksOf(path, source)) ?? commentsByLine(path, lines);
  return remarks.flatMap(({ type, text: remark, line }) => {
    const own = (lines[line - 1] ?? '').replace(remark.split('\n', 1)[0] ?? '', '').trim();
    const next = lines.slice(line - 1 + remark.trimEnd().split('\n').length, line + 20).find((each) => each.trim());
    const code = /\w/.test(own) ? own : (next ?? '').trim();
    const around = lines
      .slice(Math.max(0, line - 4), line + 3)
      .map((each) => each.trim())
      .join('\n')
      .replace(remark, '');
    const [texts, directives] =
      type === 'comment' ? [piecesOf(remark), inComments] : [[oneLine(remark)], IN_ATTRIBUTES];
    return texts.flatMap((text): Suppression[] => {
      const directive = directives.find(([pattern]) => pattern.test(text));
      if (!directive || (text.startsWith('global') && !remark.startsWith('/*'))) return [];
      const rules = directive[0].exec(text)?.[1]?.match(/[\w@][\w@/:.-]*/g) ?? [];
      const reach = reachOf(directive, text, lines, line);
      return [{ path, line, directive, text, rules: rules.filter((rule) => rule !== 'reason'), code, around, reach }];
    });
  });
}

/** One comment may hold several directives: `# type: ignore # noqa`. */
function piecesOf(comment: string): string[] {
  const inside = comment.slice(0, 2000).replace(/^(\/[/*]+|#+|<!--)|(\*\/|-->)\s*$/g, '');
  const pieces = comment.startsWith('#') ? inside.split('#') : [inside.replace(/\n\s*\*?/g, ' ')];
  const last =
    comment.startsWith('/*') && inside.includes('\n')
      ? (/@ts-(ignore|expect-error).*$/.exec(inside)?.slice(0, 1) ?? [])
      : [];
  return [...new Set([...pieces, ...last].map(oneLine))].filter(Boolean);
}

/** For a language with no parser here. In Markdown, a fenced example is only text. */
function commentsByLine(path: string, lines: readonly string[]): Remark[] {
  const isProse = /\.mdx?$/.test(path);
  const opening = /\.(sh|bash|rb|ya?ml|pyi?)$/.test(path) ? /(?:^|\s)(#.*)/ : /(?:^|[\s{;])(\/\/.*|\/\*.*|<!--.*)/;
  let fenced = false;
  return lines.flatMap((each, index): Remark[] => {
    if (isProse && /^\s*(```|~~~)/.test(each)) fenced = !fenced;
    const text = (isProse ? /^\s*(<!--.*)/ : opening).exec(each)?.[1];
    return text && !fenced ? [{ type: 'comment', text, line: index + 1 }] : [];
  });
}
