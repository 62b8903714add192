import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { html } from 'hono/html';
import { isWaybillError } from '../../core/errors.js';
import type { Dispatch } from '../../dispatch/describe.js';
import { loadPolicy } from '../../policy/load.js';
import { type Content, verbatim } from '../parts.js';

/** The ledger keeps a rule's name and not its text, so this is the rule as it reads now, and says so. */
export async function conditionOf({ rule: id, project }: Dispatch, home: string): Promise<Content> {
  if (!id) return null;
  let cwd = project ?? home;
  // A worktree that is gone was most often inside its repository.
  while (!existsSync(cwd) && cwd !== dirname(cwd)) cwd = dirname(cwd);
  try {
    const { policy, file } = await loadPolicy({ cwd, env: { ...process.env, WAYBILL_HOME: home }, survive: true });
    const rule = policy.rules.find((each) => each.id === id);
    const place = file ? html`<code>${file}</code>` : 'the default policy';
    return rule
      ? html`${verbatim(rule.when)}<p class="note">As it reads now, in ${place}.</p>`
      : html`<span class="note">No rule of this name is in ${place} now. It is a limit, one of Waybill’s own, or was removed.</span>`;
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return html`<span class="note">The policy can’t be read: ${error.message}</span>`;
  }
}
