import { HOST_FACTS, ofEveryHost } from '../hosts.js';
import type { HostName } from '../vocabulary.js';
import { builtInWorker } from '../worker-spec.js';

export const PRESETS = ['default', 'strict', 'effort'] as const;
export type Preset = (typeof PRESETS)[number];

export interface PresetOptions {
  allow?: readonly string[];
  mode?: 'enforce' | 'observe';
  /** Strict only: the worker that large contracts must go to. */
  offsite?: string;
  /** The host whose models make up the ladder. */
  host?: HostName;
}

const LOOKUP_ROLES = ofEveryHost('lookupRoles')
  .map((role) => JSON.stringify(role))
  .join(', ');

const BROKEN_CONTRACT = `  - id: broken-contract
    when: 'dispatch.fault != ""'
    deny: Fix the contract or declare judgment.`;

const LOOKUP = `  - id: lookup-goes-cheap
    when: 'dispatch.role == "Explore" && !dispatch.modelNamed'
    atMost: sonnet`;

const MECHANICAL = `  - id: mechanical-goes-cheap
    when: 'dispatch.class == "mechanical"'
    atMost: sonnet`;

const DEFAULT_KEYS = `
# controller: no rule or escalation moves a subagent above its controller's model. none: any rung.
ceiling: controller

# Waybill's lines on your screen: all, problems or off.
show: all

# Whose changes are inspected for weakened tests and the like: all, workers or off.
inspect: all

# What must be green after all editing work, with or without a contract.
# guard: [npm test]
`;

const DEFAULT_RULES = `${BROKEN_CONTRACT}
  - id: pinned-stays
    when: dispatch.modelPinned
    allow: true
  - id: checked-goes-cheapest
    when: 'dispatch.class == "mechanical" && dispatch.checkable'
    atMost: haiku
${MECHANICAL}
  - id: judgment-goes-dear
    when: 'dispatch.class == "judgment" && !dispatch.modelNamed'
    atLeast: opus
${LOOKUP}`;

const LOOKUP_TEST =
  '  - { dispatch: { role: Explore, model: opus }, expect: { rule: lookup-goes-cheap, model: sonnet } }';

const DEFAULT_TESTS = `  - { dispatch: { class: mechanical, checkable: true, model: opus }, expect: { model: haiku } }
  - { dispatch: { role: general-purpose, model: opus }, expect: { rule: null, model: opus } }`;

const strictRules = (offsite: string | undefined): string => `${BROKEN_CONTRACT}
  - id: needs-a-block
    when: 'dispatch.class == "unstated" && !(dispatch.role in [${LOOKUP_ROLES}])'
    deny: |
      Open the prompt with a waybill block. If the rule of the work can be written down:
      \`\`\`waybill
      items: <a glob or a list; leave out for a single task>
      step: <what to do>
      output: <what comes back>
      check: '<a command that fails now and passes after the work; "$ITEM" is one item>'
      \`\`\`
      If it can't, the block holds only \`judgment: <why>\` or \`review: <what>\`.
  - id: review-needs-a-reviewer
    when: 'dispatch.review && !dispatch.role.contains("reviewer")'
    deny: Send a review to a read-only reviewer, such as the waybill-reviewer agent.
${
  offsite
    ? `  - id: large-goes-offsite
    when: 'dispatch.class == "mechanical" && dispatch.items >= 20 && !dispatch.offsite'
    offsite: ${JSON.stringify(offsite)}
`
    : ''
}${MECHANICAL}
  - id: judgment-goes-dear
    when: 'dispatch.class == "judgment"'
    atLeast: opus
${LOOKUP}`;

const STRICT_CONTROLLER = `
# Rules on the controller's own tool calls. After adding the first or removing the last, run \`waybill init\`.
controller:
  rules:
    - id: same-command-by-hand
      when: 'controller.repeats >= 15'
      deny: You are running one command for item after item. Hand the rest to a worker.
    - id: many-alike-commands
      when: 'controller.repeats >= 10'
      tell: If one rule covers these commands and more are to come, hand the rest to a worker with a contract.
    - id: same-edit-by-hand
      when: 'controller.sameEdits >= 8'
      deny: You are making one edit in place after place. Hand the rest to a worker.
    - id: long-reading
      when: 'controller.reads >= 30'
      tell: All that you read is paid for again on each later turn. Send a wide search to a lookup agent.
`;

const STRICT_TESTS = `  - { controller: { repeats: 15 }, expect: { rule: same-command-by-hand, action: deny } }
  - { dispatch: { class: mechanical, model: opus }, expect: { model: sonnet } }
  - { dispatch: { role: general-purpose }, expect: { rule: needs-a-block, action: deny } }`;

const EFFORT_RULES = `${BROKEN_CONTRACT}
  - id: pinned-stays
    when: dispatch.effortPinned
    allow: true
  - id: checked-goes-low
    when: 'dispatch.class == "mechanical" && dispatch.checkable'
    atMost: low
  # \`waybill run\` starts on the lowest rung, and no check would catch what low effort misses.
  - id: unchecked-runs-high
    when: dispatch.offsite
    atLeast: high`;

const EFFORT_TESTS = `  - { dispatch: { class: mechanical, checkable: true, model: opus }, expect: { model: opus, effort: low } }
  - { dispatch: { class: judgment, review: true, effort: xhigh }, expect: { rule: null, effort: xhigh } }`;

function effortLadderText(host: HostName): string {
  const login = host === 'claude-code' ? `, env: [${builtInWorker('').env?.join(', ')}]` : '';
  return `# Workers from cheapest to dearest. They name no model, so a subagent keeps the one that it had.
ladder: [low, high]
workers:
  low: { kind: ${host}, effort: low${login} }
  high: { kind: ${host}, effort: high${login} }`;
}

const BUILT_IN = /^(haiku|sonnet|opus|fable)$/;

/** Rules and tests are written above in Claude Code's names. This gives them a host's own, rung for rung. */
function inNamesOf(host: HostName, text: string): string {
  const { ladder, lookupRoles } = HOST_FACTS[host];
  const rungOf = (alias: string): [string, string] =>
    Object.entries(ladder)[Object.keys(HOST_FACTS['claude-code'].ladder).indexOf(alias)] as [string, string];
  return text
    .replace(
      /(?<=(atMost|atLeast|model): )(haiku|sonnet|opus)\b/g,
      (alias, key) => rungOf(alias)[key === 'model' ? 1 : 0],
    )
    .replace(/(?<=role(?:: | == "))Explore/g, String(lookupRoles[0]));
}

function ladderText(host: HostName, offsite: string | undefined): string {
  const { ladder } = HOST_FACTS[host];
  const workers = Object.entries(ladder)
    .filter(([name]) => !BUILT_IN.test(name))
    .map(([name, model]) => `  ${name}: { kind: ${host}, model: ${model} }`);
  if (offsite && !BUILT_IN.test(offsite) && !(offsite in ladder)) {
    const account = JSON.stringify(`~/.claude-${offsite}`);
    workers.push(
      '  # account is the config folder of the login that this worker uses.',
      `  ${JSON.stringify(offsite)}: { kind: claude-code, model: sonnet, account: ${account} }`,
    );
  }
  const examples = `# workers:
#   batch: { kind: claude-code, model: sonnet, account: ~/.claude-batch }
#   local: { kind: api, baseUrl: "http://localhost:11434/v1", model: qwen3 }`;
  return `# Workers from cheapest to dearest.${host === 'claude-code' ? ' haiku, sonnet, opus and fable are built in.' : ''}
ladder: [${Object.keys(ladder).join(', ')}]
${workers.length > 0 ? ['workers:', ...workers].join('\n') : examples}`;
}

/** A preset is nothing but a policy file. */
export function presetText(preset: Preset, options: PresetOptions = {}): string {
  const { allow = [], mode = 'enforce', offsite, host = 'claude-code' } = options;
  const strict = preset === 'strict';
  const [rules, tests] = {
    default: [DEFAULT_RULES, `${LOOKUP_TEST}\n${DEFAULT_TESTS}`],
    strict: [strictRules(offsite), `${LOOKUP_TEST}\n${STRICT_TESTS}`],
    effort: [EFFORT_RULES, EFFORT_TESTS],
  }[preset] as [string, string];
  return `# Waybill's policy (${preset} preset). An edit counts once you run \`waybill trust\`.
version: 1

# enforce, or observe: decide and record, change nothing, run no check.
mode: ${mode}

# What happens to a dispatch when Waybill itself fails: allow or deny. You are told either way.
onError: ${strict ? 'deny' : 'allow'}

${preset === 'effort' ? effortLadderText(host) : ladderText(host, offsite)}
${strict ? '' : DEFAULT_KEYS}
checks:
  # What a check that a model wrote may run. It runs outside the host's permissions,
  # and allowing a test runner allows whatever code a model can write in this project.
  allow:${allow.length === 0 ? ' []' : allow.map((pattern) => `\n    - ${JSON.stringify(pattern)}`).join('')}
  timeoutSeconds: 120

# limits: { parallel: 20, depth: 2, dispatchUsd: 5, dayUsd: 100 }

# The share of downgraded dispatches left where they were. \`waybill savings\` needs about 0.2.
holdout: 0

# The first rule that matches decides. With no match, a dispatch goes as it is.
rules:
${inNamesOf(host, rules)}
${strict ? STRICT_CONTROLLER : ''}
# Run these with \`waybill policy test\`.
tests:
${inNamesOf(host, tests)}
`;
}
