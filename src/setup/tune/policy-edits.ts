// What `tune`'s two levers change in a policy.
import { parse } from 'yaml';
import { HOST_FACTS } from '../../core/hosts.js';
import { compare, isModel, isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Policy, Rule } from '../../core/policy/policy.js';
import { readPolicy } from '../../core/policy/read.js';
import { runPolicyTests } from '../../core/policy/run-tests.js';
import type { HostName } from '../../core/vocabulary.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import type { SettingEdit } from '../../hosts/tuning.js';

export const MEASURING_HOLDOUT = 0.2;

/** The dear models that a worker may inherit, on the hosts whose hook can change a call's model. */
const DEAR: Partial<Record<HostName, [name: string, model: string][]>> = {
  'claude-code': [
    ['fable', 'fable'],
    ['opus', 'opus'],
  ],
  codex: [['astra', HOST_FACTS.codex.ladder.astra as string]],
};
/** A fork keeps its model whatever the call says, and judgment was declared so as not to be sent down. */
const MAY_MOVE =
  '!dispatch.modelNamed && !dispatch.offsite && dispatch.role != "fork" && !(has(dispatch.class) && dispatch.class == "judgment")';

const read = (text: string): Policy => readPolicy(text, 'the policy');
const written = ({ id, when, action, value }: Rule): object => ({ id, when, [action]: action === 'allow' || value });

/** `from` names the model that each rule moves work off. */
export function inheritedRules(policy: Policy, hosts: readonly HostName[]): (Rule & { from: string })[] {
  return hosts.flatMap((host) =>
    (DEAR[host] ?? []).flatMap(([from, model]) => {
      const below = policy.ladder.findLast(
        (rung) =>
          isPlainWorkerOf(host, policy.workers[rung] as WorkerSpec) && (compare(policy, { model }, rung) ?? 0) > 0,
      );
      const when = `has(dispatch.model) && dispatch.model.contains("${from}") && ${MAY_MOVE}`;
      return below ? [{ id: `inherited-${from}-goes-down`, when, action: 'atMost' as const, value: below, from }] : [];
    }),
  );
}

/** A policy with no `rules` has the default ones and their ceiling, and keeps both once it has a list. */
function rulesSpelledOut(text: string): SettingEdit[] {
  const { rules, ceiling } = read(text);
  if (parse(text).rules) return [];
  return [
    { path: ['ceiling'], value: ceiling },
    { path: ['rules'], value: rules.map(written) },
  ];
}

/** The new rules go last, so that every rule which is there still decides first. */
export function moveInherited(text: string, hosts: readonly HostName[]): SettingEdit[] {
  const policy = read(text);
  const added = inheritedRules(policy, hosts).filter(({ id }) => !policy.rules.some((rule) => rule.id === id));
  return [
    ...rulesSpelledOut(text),
    ...added.map((rule) => ({ path: ['rules'], add: written(rule) })),
    ...(policy.holdout > 0 ? [] : [{ path: ['holdout'], value: MEASURING_HOLDOUT }]),
  ];
}

/** Rules that sent work down to the rung send it to the next. */
export function dropRung(text: string, rung: string): SettingEdit[] {
  const { ladder, rules } = read(text);
  const place = ladder.indexOf(rung);
  if (place < 0) return [];
  const sending = rules.filter(({ action, value }) => action === 'atMost' && value === rung);
  return [
    parse(text).ladder ? { path: ['ladder', place] } : { path: ['ladder'], value: ladder.toSpliced(place, 1) },
    ...(sending.length > 0 ? rulesSpelledOut(text) : []),
    ...sending.map(({ id }) => ({ path: ['rules', { id }, 'atMost'], value: ladder[place + 1] })),
  ];
}

/** The policy's own tests that the change broke, brought up to what it now decides. */
export function testsBroughtUp(before: string, after: string): SettingEdit[] {
  const earlier = runPolicyTests(read(before));
  return runPolicyTests(read(after)).flatMap(({ passed, expected, actual }, index) => {
    if (passed || !earlier[index]?.passed) return [];
    const differs = (key: keyof typeof actual): boolean =>
      expected[key] !== undefined &&
      (key === 'model' ? !isModel(actual.model ?? '', expected.model ?? '') : expected[key] !== actual[key]);
    return (['rule', 'action', 'model'] as const)
      .filter(differs)
      .map((key) => ({ path: ['tests', index, 'expect', key], value: actual[key] }));
  });
}
