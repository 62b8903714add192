import { join } from 'node:path';
import type { Policy } from '../../core/policy/policy.js';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { packageRoot } from '../../system/package-root.js';
import { readIfPresent, readText } from '../../system/read-text.js';
import { ASIDE } from '../hook.js';
import { HOOK_TIMEOUT_SECONDS, type HookGroup, hookCommand, hooksRoot } from '../hook-settings.js';
import type { FileEdit, HostSettings, Installer, Setup } from '../installer.js';
import { settingsEdits } from '../settings-edits.js';
import { enabledPlugin } from './plugin.js';
import { claudeCodeServer } from './server.js';

/** By event. None matches Read, Edit, Write or Bash: only a policy with `controller.rules` pays for those. */
const MATCHERS: Record<string, string | undefined> = {
  SessionStart: undefined,
  PreToolUse: 'Agent|SendMessage|SubagentHandback|Workflow',
  SubagentStart: undefined,
  SubagentStop: undefined,
  StopFailure: undefined,
  PostToolUse: 'Agent',
  PostToolUseFailure: 'Agent',
  UserPromptSubmit: undefined,
  Stop: undefined,
  PreCompact: 'auto',
  SessionEnd: undefined,
};
const SESSION_END_SECONDS = 60;
const REVIEWER = 'agents/waybill-reviewer.md';

const folderOf = ({ scope, root, env }: Setup): string =>
  scope === 'user' ? claudeConfigFolder(env) : join(holdsHook(root) ? root : hooksRoot(root), '.claude');

/** Claude Code also runs the hooks in a worktree's own settings. */
const holdsHook = (root: string): boolean =>
  readIfPresent(join(root, '.claude/settings.local.json'))?.includes('waybill-hook.cjs') === true;

const settings: HostSettings = {
  hookFile: (setup) => join(folderOf(setup), setup.scope === 'user' ? 'settings.json' : 'settings.local.json'),
  hooks: (policy) =>
    Object.fromEntries(Object.entries(MATCHERS).map(([event, matcher]) => [event, groupFor(event, matcher, policy)])),
  server: claudeCodeServer,
};

export const claudeCodeInstaller: Installer = {
  ...settings,
  edits: (setup, policy, options) => [
    ...settingsEdits('claude-code', settings, setup, policy, options),
    ...reviewerEdits(setup, policy),
  ],
  leftBehind({ root, env }) {
    const scope = enabledPlugin(root, env)?.scope;
    const command = `waybill uninstall${scope === 'user' ? ' --user' : ''} --plugin`;
    return scope ? [`Waybill's plugin is still on in Claude Code. Remove it with \`${command}\`.`] : [];
  },
  nextSteps: ['Start a new Claude Code session.'],
};

function groupFor(event: string, matcher: string | undefined, { onError }: Policy): HookGroup {
  const [command, ...args] = hookCommand('claude-code', event);
  const timeout = event === 'SessionEnd' ? SESSION_END_SECONDS : HOOK_TIMEOUT_SECONDS;
  // A hook that can't even start, as after a moved install, can't apply onError itself.
  const failsClosed = event === 'PreToolUse' && onError === 'deny' ? { onFailure: 'block' } : {};
  const entry = { type: 'command', command, args, timeout, ...failsClosed } as const;
  // The tree is recorded beside a start and a prompt, which do not wait for it.
  const aside = { ...entry, args: args.with(-1, ASIDE), async: true };
  return { matcher, hooks: event === 'SessionStart' || event === 'UserPromptSubmit' ? [entry, aside] : [entry] };
}

/** The read-only reviewer, for a policy that asks for one. A copy that the user has edited is theirs. */
function reviewerEdits(setup: Setup, policy: Policy | null): FileEdit[] {
  const file = join(folderOf(setup), REVIEWER);
  const text = readText(join(packageRoot, 'plugin', REVIEWER));
  const present = readIfPresent(file);
  const what = 'the read-only reviewer agent';
  if (!policy) return present === text ? [{ file, text: null, what }] : [];
  return present === null && policy.rules.some(({ when }) => when.includes('reviewer')) ? [{ file, text, what }] : [];
}
