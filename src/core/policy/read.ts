import { checkExpression, nodesOf } from '../cel.js';
import { refusalOf } from '../contract/allow.js';
import { briefPattern } from '../contract/patterns.js';
import { mentionsItem } from '../contract/shell.js';
import { type Document, readDocument, suggest } from '../document.js';
import { ACTIONS, CLASSES } from '../vocabulary.js';
import { builtInWorker } from '../worker-spec.js';
import { FACT_TYPES, factsEnvironment } from './facts.js';
import { FAMILIES } from './ladder.js';
import type { Policy, Rule } from './policy.js';
import { presetText } from './presets.js';
import { type PolicyFile, policySchema } from './schema.js';

/** Reads and checks a policy. Throws a `WaybillError` with file, line, column and a hint. */
export function readPolicy(text: string, file: string): Policy {
  const document = readDocument(text, file, policySchema);
  const { value, errorAt } = document;
  const builtIn = Object.fromEntries(FAMILIES.map((model) => [model, builtInWorker(model)]));
  const workers = { ...builtIn, ...value.workers };
  const names = Object.keys(workers);

  value.ladder.forEach((rung, index) => {
    if (!names.includes(rung)) throw errorAt(['ladder', index], `no worker is named \`${rung}\``, suggest(rung, names));
    if (value.ladder.indexOf(rung) < index)
      throw errorAt(['ladder', index], `\`${rung}\` is on the ladder twice`, 'Remove one.');
  });
  value.checks.allow.forEach((pattern, index) => {
    if (!/^!\s|&&|[|;]/.test(briefPattern(pattern).replace(/'[^']*'|"[^"]*"/g, ''))) return;
    const hint = 'List each command by itself. A check may still join them with `!`, `&&` and `|`.';
    throw errorAt(['checks', 'allow', index], 'an entry is one plain command, so this one would match nothing', hint);
  });
  const guard = [value.guard ?? []].flat();
  guard.forEach((command, index) => {
    const refusal = refusalOf(command, { allow: [command], items: [], isInside: () => true });
    if (refusal === null && !mentionsItem(command)) return;
    const hint = 'List each command by itself, with no glob, variable or redirect. Put anything more in a script.';
    throw errorAt(['guard', index], `the guard \`${command}\` is not one plain command`, hint);
  });
  const checks = { ...value.checks, allow: [...new Set([...value.checks.allow, ...guard])] };
  const { rules, ceiling } = value.rules
    ? { rules: value.rules.map((_, index) => readRule(document, index, names)), ceiling: 'none' as const }
    : readPolicy(presetText('default'), file);
  return { ...value, workers, guard, checks, rules, ceiling: value.ceiling ?? ceiling };
}

function readRule({ value, errorAt }: Document<PolicyFile>, index: number, workers: string[]): Rule {
  const all = value.rules ?? [];
  const rule = all[index] as (typeof all)[number];
  const path = ['rules', index];
  if (all.findIndex(({ id }) => id === rule.id) < index) {
    throw errorAt(
      [...path, 'id'],
      `two rules are named \`${rule.id}\``,
      'The ledger records rules by id, so rename one.',
    );
  }
  const [action, second] = ACTIONS.filter((each) => rule[each] !== undefined);
  if (!action || second) {
    throw errorAt(
      path,
      `rule \`${rule.id}\` has ${second ? 'more than one action' : 'no action'}`,
      `Give it one of: ${ACTIONS.join(', ')}.`,
    );
  }
  const argument = action === 'allow' ? '' : String(rule[action]);
  if (['atMost', 'atLeast', 'offsite'].includes(action) && !workers.includes(argument)) {
    throw errorAt([...path, action], `no worker is named \`${argument}\``, suggest(argument, workers));
  }

  const when = String(rule.when ?? true);
  const problem = checkExpression(factsEnvironment(), when, ['bool']);
  if (problem)
    throw errorAt(
      [...path, 'when'],
      `rule \`${rule.id}\`: ${problem.message}`,
      hintFor(problem.message),
      problem.offset,
    );
  const misspelt = unknownClassIn(when);
  if (misspelt) {
    const message = `rule \`${rule.id}\`: no class is named \`${misspelt.name}\``;
    throw errorAt([...path, 'when'], message, suggest(misspelt.name, CLASSES), misspelt.offset);
  }
  return { id: rule.id, when, action, value: argument };
}

function hintFor(message: string): string | undefined {
  const facts = Object.entries(FACT_TYPES).flatMap(([group, fields]) =>
    Object.keys(fields).map((field) => `${group}.${field}`),
  );
  const unknown = /(?:No such key|Unknown variable): (\w+)/.exec(message)?.[1];
  if (unknown) return suggest(`dispatch.${unknown}`, facts);
  return `A condition is CEL, such as 'dispatch.class == "mechanical" && dispatch.items > 20'.`;
}

/** A misspelt class is valid CEL that never matches. */
function unknownClassIn(expression: string): { name: string; offset: number } | undefined {
  for (const node of nodesOf(factsEnvironment().parse(expression).ast)) {
    if (node.op !== '==' && node.op !== '!=') continue;
    const [left, right] = node.args;
    if (left.op !== '.' || left.args[1] !== 'class' || right.op !== 'value') continue;
    if (!(CLASSES as readonly unknown[]).includes(right.args)) return { name: String(right.args), offset: right.start };
  }
  return undefined;
}
