// Gemini CLI drops a hook's `ask` for an agent that its own rules allow, as they all do in YOLO mode. So a call that
// must be asked about carries a sign, and a rule of Gemini CLI's own asks about any call with that sign.
import { join } from 'node:path';
import type { Environment } from '../../system/home.js';
import { geminiFolder } from './settings.js';

export const ASK_SIGN = 'Waybill put this task to the user first';

/** The lowest priority, so that each of the user's own rules wins. Plan mode's denials stand too. */
export const ASK_RULE = `# Makes a Waybill rule with \`ask\` ask, in YOLO mode too.
[[rule]]
toolName = "*"
argsPattern = "${ASK_SIGN}"
modes = ["default", "autoEdit", "yolo"]
decision = "ask_user"
priority = 0
`;

export function askRuleFile(env: Environment): string {
  return join(geminiFolder(env), 'policies/waybill.toml');
}
