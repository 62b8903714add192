import type { Environment } from '@marcbachmann/cel-js';
import { checkExpression, nodesOf } from '../cel.js';
import { refusalOf } from '../contract/allow.js';
import { briefPattern } from '../contract/patterns.js';
import { mentionsItem } from '../contract/shell.js';
import { type Document, type Path, readDocument, suggest } from '../document.js';
import { KNOWN_EFFORTS } from '../effort.js';
import { ACTIONS, CLASSES } from '../vocabulary.js';
import { builtInWorker } from '../worker-spec.js';
import { CONTROLLER_ACTIONS, CONTROLLER_FACT_TYPES, type ControllerRule, controllerEnvironment } from './controller.js';
import { FACT_TYPES, factsEnvironment } from './facts.js';
import { FAMILIES } from './ladder.js';
import type { Policy, Rule } from './policy.js';
import { presetText } from './presets.js';
import { type PolicyFile, policySchema } from './schema.js';

/** The facts that are one of a few words. */
const WORDS = { class: CLASSES, effort: KNOWN_EFFORTS };

/** Reads and checks a policy. Throws a `WaybillError` with file, line, column and a hint. */
export function readPolicy(text: string, file: string): Policy {
  const document = readDocument(text, file, policySchema);
  const { value, errorAt } = document;
  const builtIn = Object.fromEntries(FAMILIES.map((model) => [model, builtInWorker(model)]));
  const workers = { ...builtIn, ...value.workers };
  const names = Object.keys(workers);

  const ladder = value.ladder.map((rung, index) => workerAt(document, ['ladder', index], rung, names));
  ladder.forEach((rung, index) => {
    if (ladder.indexOf(rung) < index)
      throw errorAt(['ladder', index], `\`${rung}\` is on the ladder twice`, 'Remove one.');
  });
  for (const [name, spec] of Object.entries(value.workers)) {
    if (spec.fallback === undefined) continue;
    const path = ['workers', name, 'fallback'];
    spec.fallback = workerAt(document, path, spec.fallback, names);
    if (spec.fallback === name) throw errorAt(path, `\`${name}\` is its own fallback`, 'Name another worker.');
  }
  value.tests.forEach(({ dispatch, controller }, index) => {
    if (!dispatch === !controller)
      throw errorAt(['tests', index], 'a test has either `dispatch` or `controller`', 'Give the facts of one of them.');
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
    ? { rules: dispatchRules(document, names), ceiling: 'none' as const }
    : readPolicy(presetText('default'), file);
  const controller = { rules: controllerRules(document) };
  return { ...value, ladder, workers, guard, checks, rules, controller, ceiling: value.ceiling ?? ceiling };
}

/** A worker's name as the policy spells it, though it was typed in another letter case. */
function workerAt({ errorAt }: Document<PolicyFile>, path: Path, typed: string, workers: string[]): string {
  const [alike, second] = workers.filter((name) => name.toLowerCase() === typed.toLowerCase());
  if (workers.includes(typed)) return typed;
  if (alike && !second) return alike;
  throw errorAt(path, `no worker is named \`${typed}\``, suggest(typed, workers));
}

/** What one list of rules may say. */
interface Language<Action> {
  path: Path;
  actions: readonly Action[];
  environment: Environment;
  facts: Record<string, object>;
  example: string;
}

type WrittenRule<Action extends string> = { id: string; when?: string | boolean } & { [Key in Action]?: string | true };

function readRules<Action extends string>(
  { errorAt }: Document<PolicyFile>,
  all: readonly WrittenRule<Action>[],
  language: Language<Action>,
): { id: string; when: string; action: Action; value: string }[] {
  return all.map((rule, index) => {
    const { id } = rule;
    const path = [...language.path, index];
    if (all.findIndex((other) => other.id === id) < index)
      throw errorAt([...path, 'id'], `two rules are named \`${id}\``, 'Rules are recorded by id, so rename one.');
    const [action, second] = language.actions.filter((each) => rule[each] !== undefined);
    if (!action || second) {
      const message = `rule \`${id}\` has ${second ? 'more than one action' : 'no action'}`;
      throw errorAt(path, message, `Give it one of: ${language.actions.join(', ')}.`);
    }
    const when = String(rule.when ?? true);
    const problem = checkExpression(language.environment, when, ['bool']);
    if (problem) {
      const hint = hintFor(problem.message, language);
      throw errorAt([...path, 'when'], `rule \`${id}\`: ${problem.message}`, hint, problem.offset);
    }
    return { id, when, action, value: rule[action] === true ? '' : String(rule[action]) };
  });
}

function dispatchRules(document: Document<PolicyFile>, workers: string[]): Rule[] {
  const rules = readRules(document, document.value.rules ?? [], {
    path: ['rules'],
    actions: ACTIONS,
    environment: factsEnvironment(),
    facts: FACT_TYPES,
    example: 'dispatch.class == "mechanical" && dispatch.items > 20',
  });
  return rules.map((rule, index) => {
    for (const [fact, words] of Object.entries(WORDS)) {
      const misspelt = unknownWordIn(rule.when, fact, words);
      if (!misspelt) continue;
      const message = `rule \`${rule.id}\`: no ${fact} is named \`${misspelt.name}\``;
      throw document.errorAt(['rules', index, 'when'], message, suggest(misspelt.name, words), misspelt.offset);
    }
    if (!['atMost', 'atLeast', 'offsite'].includes(rule.action)) return rule;
    return { ...rule, value: workerAt(document, ['rules', index, rule.action], rule.value, workers) };
  });
}

function controllerRules(document: Document<PolicyFile>): ControllerRule[] {
  return readRules(document, document.value.controller.rules, {
    path: ['controller', 'rules'],
    actions: CONTROLLER_ACTIONS,
    environment: controllerEnvironment(),
    facts: { controller: CONTROLLER_FACT_TYPES },
    example: 'controller.tool == "Bash" && controller.repeats >= 8',
  });
}

function hintFor(message: string, { facts, example }: Language<string>): string | undefined {
  const names = Object.entries(facts).flatMap(([group, fields]) =>
    Object.keys(fields).map((field) => `${group}.${field}`),
  );
  const unknown = /(?:No such key|Unknown variable): (\w+)/.exec(message)?.[1];
  if (unknown === 'controller' && !facts.controller) return 'Put this rule under `controller.rules`.';
  if (unknown) return suggest(`${Object.keys(facts)[0]}.${unknown}`, names);
  return `A condition is CEL, such as '${example}'.`;
}

/** A misspelt word is valid CEL that never matches. */
function unknownWordIn(
  expression: string,
  fact: string,
  words: readonly unknown[],
): { name: string; offset: number } | undefined {
  for (const node of nodesOf(factsEnvironment().parse(expression).ast)) {
    if (node.op !== '==' && node.op !== '!=') continue;
    const [left, right] = node.args;
    if (left.op !== '.' || left.args[1] !== fact || right.op !== 'value') continue;
    if (!words.includes(right.args)) return { name: String(right.args), offset: right.start };
  }
  return undefined;
}
