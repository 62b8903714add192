// Reads a Makefile as text. Asking `make` itself would run the project's commands, even with -n.
import { join, resolve } from 'node:path';
import { isFile } from '../system/is-file.js';
import { readIfPresent } from '../system/read-text.js';

interface Rule {
  needs: string[];
  recipe: string[];
}

const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];
const VARIABLE = /^\s*(?:(?:export|override)\s+)*([\w.-]+)\s*[:?+!]*=\s*(.*)$/;
const RULE = /^([^\s#:=][^#:=]*)::?(?!=)([^;#]*)(?:;(.*))?/;
const EXPANSION_DEPTH = 5;

export function makeTargets(folder: string): string[] {
  return [...rulesIn(folder).keys()];
}

/** The shell lines of some targets, or of the first, and of all that they need. Both sides of a condition count. */
export function recipeLines(folder: string, targets: readonly string[]): string[] {
  const rules = rulesIn(folder);
  const named = targets.filter((target) => !target.includes('='));
  const reached = new Set(
    named.length > 0 ? named : [...rules.keys()].filter((name) => !name.startsWith('.')).slice(0, 1),
  );
  for (const target of reached) for (const need of rules.get(target)?.needs ?? []) reached.add(need);
  return [...reached].flatMap((target) => rules.get(target)?.recipe ?? []);
}

function rulesIn(folder: string): Map<string, Rule> {
  const file = NAMES.map((name) => join(folder, name)).find(isFile);
  const lines = file ? linesOf(file, folder, new Set()) : [];
  const expand = expander(lines);
  const rules = new Map<string, Rule>();
  let open: Rule[] = [];
  const addLine = (line: string): void => {
    const commands = expand(line)
      .replaceAll('$$', '$')
      .replace(/^[\s@+-]+/gm, '');
    for (const rule of open) rule.recipe.push(commands);
  };
  for (const line of lines) {
    if (line.startsWith('\t')) addLine(line);
    const [, targets, needs = '', inline] = (!VARIABLE.test(line) && RULE.exec(expand(line))) || [];
    if (targets === undefined) continue;
    open = (targets.match(/\S+/g) ?? []).map((target) => {
      const rule = rules.get(target) ?? { needs: [], recipe: [] };
      rule.needs.push(...(needs.match(/\S+/g) ?? []));
      rules.set(target, rule);
      return rule;
    });
    if (inline) addLine(inline);
  }
  return rules;
}

function linesOf(file: string, folder: string, seen: Set<string>): string[] {
  if (seen.has(file) || !isFile(file)) return [];
  seen.add(file);
  const lines = (readIfPresent(file) ?? '').replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/);
  return lines.flatMap((line) => {
    const included = /^[-s]?include\s+(.*)/.exec(line)?.[1]?.match(/\S+/g);
    return included ? included.flatMap((name) => linesOf(resolve(folder, name), folder, seen)) : [line];
  });
}

/** A variable that is set twice stands for both of its values. */
function expander(lines: string[]): (text: string) => string {
  const values = new Map([['MAKE', 'make']]);
  for (const line of lines) {
    const [, name, value = ''] = (!line.startsWith('\t') && VARIABLE.exec(line)) || [];
    if (name) values.set(name, `${values.get(name) ?? ''} ${value.replace(/#.*/, '')}`.trim());
  }
  for (const [, name = '', body = ''] of lines.join('\n').matchAll(/^define\s+([\w.-]+).*\n([\s\S]*?)^endef/gm))
    values.set(name, body);
  const expand = (text: string, depth = EXPANSION_DEPTH): string =>
    text.replace(/\$[({](?:call )?([\w.-]+)(?:,[^(){}]*)?[)}]/g, (_, name) =>
      depth > 0 ? expand(values.get(name) ?? '', depth - 1) : '',
    );
  return expand;
}
