import type { HostName } from '../core/vocabulary.js';
import { claudeCodeInstaller } from '../hosts/claude-code/installer.js';
import { codexInstaller } from '../hosts/codex/installer.js';
import { geminiInstaller } from '../hosts/gemini/installer.js';
import type { Installer } from '../hosts/installer.js';

export const INSTALLERS: Record<HostName, Installer> = {
  'claude-code': claudeCodeInstaller,
  codex: codexInstaller,
  gemini: geminiInstaller,
};
