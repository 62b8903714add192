import { dirname } from 'node:path';
import { type Finding, fine, problem, warning } from '../core/finding.js';
import { cautionsOf } from '../core/policy/cautions.js';
import { readPolicy } from '../core/policy/read.js';
import { runPolicyTests } from '../core/policy/run-tests.js';
import { count, listSome } from '../core/text.js';
import { loadPolicy, type PolicyInForce, type PolicyRequest, projectPolicyFile } from '../policy/load.js';
import { REFRESH_CHECKS, staleChecks } from '../setup/allowed-checks.js';
import { readIfPresent } from '../system/read-text.js';
import { failure } from './failure.js';

/** Loads the policy as the hook does. `inForce` is null if not even the default could be had. */
export async function examinePolicy(
  request: PolicyRequest,
): Promise<{ inForce: PolicyInForce | null; findings: Finding[] }> {
  let inForce: PolicyInForce;
  try {
    inForce = await loadPolicy({ ...request, survive: true });
  } catch (error) {
    const fix = 'Move trusted.json out of WAYBILL_HOME, then run `waybill trust` in each project.';
    return { inForce: null, findings: [failure('policy', error, fix)] };
  }
  const { policy, file, notices } = inForce;
  const findings = notices.map((notice) => fromNotice(notice));
  if (notices.length > 0) findings.push(...faultInProjectFile(request.cwd));
  else
    findings.push(
      fine('policy', `${file ?? 'The default policy'} is in force, with ${count(policy.rules.length, 'rule')}.`),
    );
  if (inForce.aside) findings.push(fromNotice(inForce.aside, warning));
  findings.push(...cautionsOf(policy));
  if (file && file === projectPolicyFile(request.cwd, {}) && notices.length === 0) {
    const { fixers, narrow } = staleChecks(policy.checks.allow, dirname(file));
    findings.push(
      ...[...fixers, ...(narrow ? [narrow] : [])].map((message) => warning('policy-checks', message, REFRESH_CHECKS)),
    );
  }

  const failing = runPolicyTests(policy).filter(({ passed }) => !passed);
  if (failing.length > 0) {
    const names = listSome(
      failing.map(({ name }) => name),
      3,
    );
    findings.push(
      problem('policy-tests', `The policy fails its own tests: ${names}.`, 'Run `waybill policy test` to see why.'),
    );
  }
  if (policy.mode === 'observe') {
    const message = 'The policy is in observe mode: dispatches are recorded, and none is changed or checked.';
    findings.push(warning('policy-mode', message, 'When you are ready: `waybill init --mode enforce`.'));
  }
  return { inForce, findings };
}

/** A notice ends with what to do, or with what is in force meanwhile. */
function fromNotice(notice: string, kind = problem): Finding {
  const [, message = notice, fix] = /^(.*\.) ((?:Read|Run|Restore) .*`waybill trust.*)$/s.exec(notice) ?? [];
  return kind('policy', message, fix ?? 'Fix the file. `waybill policy check` checks it.');
}

/** An untrusted file is never parsed by the hook, so its own faults would show only once the user tried to trust it. */
function faultInProjectFile(cwd: string): Finding[] {
  const file = projectPolicyFile(cwd, {});
  try {
    if (file) readPolicy(readIfPresent(file) ?? '', file);
    return [];
  } catch (error) {
    return [failure('policy', error, 'Fix the file, then run `waybill trust`.')];
  }
}
