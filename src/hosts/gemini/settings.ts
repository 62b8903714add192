import { join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { type Environment, userHome } from '../../system/home.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Override } from './effort.js';

export interface Settings {
  security?: { auth?: object; folderTrust?: { enabled?: boolean } };
  general?: { maxAttempts?: number };
  model?: { name?: string };
  modelConfigs?: { customOverrides?: Override[] };
  hooksConfig?: { enabled?: boolean; disabled?: string[] };
  agents?: { overrides?: Record<string, { enabled?: boolean; modelConfig?: { model?: string } } | undefined> };
}

/** The user's own `.gemini`. */
export function geminiFolder(env: Environment): string {
  return resolve(env.GEMINI_CLI_HOME || userHome(env), '.gemini');
}

export function readSettings(folder: string): Settings {
  return parse(readIfPresent(join(folder, 'settings.json')) ?? '') ?? {};
}
