// The one registry of hosts. The hook and the importer keep tables of their own, since each must load no more than it needs.
import type { HostName } from '../core/vocabulary.js';
import { claudeCode } from './claude-code/index.js';
import { codex } from './codex/index.js';
import { gemini } from './gemini/index.js';
import type { Host } from './host.js';

export const HOST: Record<HostName, Host> = { 'claude-code': claudeCode, codex, gemini };
