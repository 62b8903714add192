// The log readers stand apart from the registry, since each of an import's threads loads them and needs nothing else.
import type { HostName } from '../core/vocabulary.js';
import { claudeCodeHistory } from './claude-code/history.js';
import { codexHistory } from './codex/history.js';
import { geminiHistory } from './gemini/history.js';
import type { HostHistory } from './history.js';

export const HISTORY: Record<HostName, HostHistory> = {
  'claude-code': claudeCodeHistory,
  codex: codexHistory,
  gemini: geminiHistory,
};
