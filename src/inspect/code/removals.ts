import { parse } from 'node:path';
import { likeness } from './likeness.js';
import type { ParsedFile } from './suite.js';
import { type Syntax, wordsIn } from './syntax.js';

const DECLARATION =
  /^(\w+_(declaration|definition|item|spec|signature|declarator|elem)|enum_(variant|constant|assignment)|assignment(_expression)?|pair|export_specifier)$/;
const RENAMED = 0.7;

/** The names that a file offers to others, each with the words of what it names. */
function declare(node: Syntax, found: Map<string, string>): void {
  if (
    node.isString ||
    /^(import|use_)/.test(node.type) ||
    (node.type === 'mod_item' && /^tests?$/.test(node.field('name')?.text ?? ''))
  )
    return;
  const named = DECLARATION.test(node.type)
    ? (node.field('name') ?? node.field('left') ?? node.field('key') ?? node.field('property'))
    : undefined;
  const name = named && wordsIn(named.text).at(-1);
  if (name) found.set(name, node.text);
  if (!node.isFunction) {
    for (const child of node.children) declare(child, found);
    return;
  }
  // Objects get their fields in methods.
  if (!/^(function|method)_definition$/.test(node.type)) return;
  for (const [line, field = ''] of node.text.matchAll(/\b(?:self|this)\.(\w+) = .*/g))
    found.set(field, found.get(field) ?? line);
  // Python's callers name the parameters.
  for (const parameter of node.field('parameters')?.children ?? []) {
    const option = parameter.type.includes('default') ? parameter.tokens[0] : undefined;
    if (option) found.set(option, found.get(option) ?? parameter.text);
  }
}

function declarationsOf(files: readonly ParsedFile[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const { root } of files) declare(root, found);
  return found;
}

/** The functions, classes, fields and modules that the change took out of the code, and did not just rename. */
export function removedNames(before: readonly ParsedFile[], after: readonly ParsedFile[]): Set<string> {
  const [old, now] = [declarationsOf(before), declarationsOf(after)];
  const bodyOf = (name: string, text: string): Set<string> => new Set(wordsIn(text).filter((word) => word !== name));
  const newcomers = [...now].filter(([name]) => !old.has(name));
  const fresh = newcomers.slice(0, 1000).map(([name, text]) => bodyOf(name, text));
  // A short declaration is like any other, so it was renamed only if the rest of it is the very same.
  const rests = new Set(newcomers.map(([name, text]) => text.replaceAll(name, '')));
  const removed = new Set<string>();
  for (const [name, text] of old) {
    const rest = text.replaceAll(name, '');
    if (now.has(name) || name.length < 3 || (rest !== '' && rests.has(rest))) continue;
    const body = bodyOf(name, text);
    if (body.size < 3 || !fresh.some((other) => likeness(body, other) >= RENAMED)) removed.add(name);
  }
  const modules = new Set(after.map(({ path }) => parse(path).name));
  for (const { path, root } of before) {
    const { name } = parse(path);
    // Callers choose their own name for a default export, and mostly take the file's.
    if (!modules.has(name) && /export default|module\.exports =/.test(root.text) && !now.has(name)) removed.add(name);
  }
  return removed;
}
