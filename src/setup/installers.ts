import type { HostName } from '../core/vocabulary.js';
import { claudeCodeInstaller } from '../hosts/claude-code/installer.js';
import type { Installer } from '../hosts/installer.js';

export const INSTALLERS: Partial<Record<HostName, Installer>> = {
  'claude-code': claudeCodeInstaller,
};
