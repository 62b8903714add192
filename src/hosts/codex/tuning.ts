import { dirname } from 'node:path';
import type { Setup } from '../installer.js';
import type { Control, Controls } from '../tuning.js';
import { type CodexConfig, codexHome, readConfig } from './config.js';
import { codexServer } from './server.js';

/** Codex 0.177.3 compacted its default model between 240k and 250k. */
const DEFAULT_LIMIT = 245_000;

const { file } = codexServer;

function configOf(setup: Setup): CodexConfig {
  return { ...readConfig(codexHome(setup.env)), ...readConfig(dirname(file(setup))) };
}

function limit<Default>(key: string, byDefault: Default): Control<number, number | Default> {
  return {
    present: (setup) => ({ value: Number(configOf(setup)[key]) || byDefault }),
    edits: (value) => [{ path: [key], value }],
  };
}

export const codexControls: Controls = {
  file,
  window: {
    safe: [200_000],
    margin: 0,
    keeps: 0,
    onlyAtPrompts: false,
    ...limit('model_auto_compact_token_limit', DEFAULT_LIMIT),
  },
  tools: {
    // It stands for all the tools of subagents, which go together.
    optional: { spawn_agent: 7700 },
    seldomNeeded: false,
    remover(setup) {
      const isOff = Object(configOf(setup).agents).enabled === false;
      return (kind) => (isOff ? null : { edit: { path: ['agents', 'enabled'], value: false }, takes: [kind] });
    },
  },
  output: { capped: /./, ...limit('tool_output_token_limit', null) },
  nextStep: ({ scope }) =>
    `Start a new Codex session.${scope === 'user' ? '' : " It reads a project's settings only once you trust the project."}`,
};
