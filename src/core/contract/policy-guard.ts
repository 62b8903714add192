import type { Contract } from './schema.js';
import { allOf } from './shell.js';

/** The contract with the policy's guards after its own. Read-only work needs none. */
export function withPolicyGuard(contract: Contract, guards: readonly string[]): Contract {
  const own = [contract.check, contract.guard, contract.finalGuard].flatMap((line) => line?.split(' && ') ?? []);
  const lacking = guards.filter((command) => !own.includes(command));
  if (lacking.length === 0 || contract.scope?.length === 0) return contract;
  return { ...contract, guard: allOf([contract.guard ?? [], lacking].flat()) };
}
