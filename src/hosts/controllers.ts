// Apart from the registry, since the hook on each tool call loads these and needs nothing else.
import type { HostName } from '../core/vocabulary.js';
import { claudeCodeController } from './claude-code/controller.js';
import { codexController } from './codex/controller.js';
import type { ControllerHost } from './controller.js';
import { geminiController } from './gemini/controller.js';

export const CONTROLLERS: Record<HostName, ControllerHost> = {
  'claude-code': claudeCodeController,
  codex: codexController,
  gemini: geminiController,
};
