import { join, resolve } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { WaybillError } from '../../core/errors.js';
import { type Environment, userHome } from '../../system/home.js';
import { readIfPresent } from '../../system/read-text.js';

export interface Provider {
  base_url?: string;
  env_key?: string;
  experimental_bearer_token?: string;
  http_headers?: Record<string, string>;
  env_http_headers?: Record<string, string>;
  [key: string]: unknown;
}

export interface CodexConfig {
  model_provider?: string;
  model_providers?: Record<string, Provider>;
  openai_base_url?: string;
  [key: string]: unknown;
}

export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), '.codex'));
}

export function readConfig(folder: string): CodexConfig {
  const file = join(folder, 'config.toml');
  return parseConfig(readIfPresent(file) ?? '', file);
}

export function parseConfig(text: string, file: string): CodexConfig {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const { message, line, column } = error;
    throw new WaybillError(message.split('\n')[0] ?? '', { location: { file, line, column } });
  }
}
