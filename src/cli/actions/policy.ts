import { resolve } from 'node:path';
import { WaybillError } from '../../core/errors.js';
import { cautionsOf } from '../../core/policy/cautions.js';
import { runPolicyTests } from '../../core/policy/run-tests.js';
import { count } from '../../core/text.js';
import { loadPolicy, type PolicyInForce, projectPolicyFile } from '../../policy/load.js';
import { trustedTexts } from '../../policy/store.js';
import { waybillHome } from '../../system/home.js';
import { EXIT, print, printJson, warn } from '../output.js';

export interface PolicyFlags {
  policy?: string;
  json?: boolean;
}

/** The text as it is now, trusted or not: it is only read, and a person wants to check an edit before trusting it. */
async function policyAsWritten(named: string | undefined): Promise<PolicyInForce> {
  const cwd = process.cwd();
  const explicit = named ?? process.env.WAYBILL_POLICY;
  const written = await loadPolicy({
    cwd,
    file: explicit ? resolve(explicit) : projectPolicyFile(cwd, trustedTexts(waybillHome())),
  });
  return explicit ? written : { ...written, notices: (await loadPolicy({ cwd, survive: true })).notices };
}

export async function policyCheckAction(named: string | undefined, flags: PolicyFlags): Promise<number> {
  const { policy, file, notices } = await policyAsWritten(named ?? flags.policy);
  const cautions = cautionsOf(policy).map(({ message, fix }) => `${message} ${fix}`);
  for (const notice of [...notices, ...cautions]) warn(notice);
  if (flags.json) printJson({ file, valid: true, notices, cautions, policy });
  else
    print(
      `${file ?? 'The default policy'} is valid: ${count(policy.rules.length, 'rule')}, ${policy.mode} mode, ladder ${policy.ladder.join(' < ')}.`,
    );
  return EXIT.done;
}

export async function policyTestAction(named: string | undefined, flags: PolicyFlags): Promise<number> {
  const { policy, file, notices } = await policyAsWritten(named ?? flags.policy);
  for (const notice of notices) warn(notice);
  const tests = runPolicyTests(policy);
  if (tests.length === 0) {
    throw new WaybillError('the policy has no `tests`', {
      location: { file: file ?? 'the default policy' },
      hint: 'Add some: tests: [{ dispatch: { role: Explore, model: opus }, expect: { model: sonnet } }]',
    });
  }
  const failed = tests.filter(({ passed }) => !passed).length;
  const show = (outcome: object): string =>
    Object.entries(outcome)
      .map(([key, value]) => `${key} ${value ?? 'none'}`)
      .join(', ');
  const lines = tests.flatMap(({ name, passed, expected, actual, unevaluated }) =>
    passed
      ? [`ok    ${name}: ${show(expected)}`]
      : [
          `FAIL  ${name}: expected ${show(expected)}`,
          `      got ${show(actual)}`,
          ...unevaluated.map(({ rule, why }) => `      rule ${rule} could not be evaluated: ${why}`),
        ],
  );
  if (flags.json) printJson({ file, passed: tests.length - failed, failed, tests });
  else print([...lines, `${tests.length - failed} passed, ${failed} failed`].join('\n'));
  return failed > 0 ? EXIT.no : EXIT.done;
}
