import type { HostName } from '../../core/vocabulary.js';
import { claudeCodeHistory } from '../../hosts/claude-code/history.js';
import { codexHistory } from '../../hosts/codex/history.js';
import { geminiHistory } from '../../hosts/gemini/history.js';
import type { HostHistory } from '../../hosts/history.js';

export const HISTORIES: Record<HostName, HostHistory> = {
  'claude-code': claudeCodeHistory,
  codex: codexHistory,
  gemini: geminiHistory,
};
