import { dirname } from 'node:path';
import type { Setup } from '../installer.js';
import type { Controls } from '../tuning.js';
import { settingsFile } from './server.js';
import { geminiFolder, readSettings } from './settings.js';

interface Settings {
  model?: { name?: string; compressionThreshold?: number };
  tools?: { exclude?: string[]; truncateToolOutputThreshold?: number };
}

/** The threshold is a share of the model's limit, which is 1,048,576 tokens. */
const MODEL_LIMIT = 1_000_000;
const DEFAULT_THRESHOLD = 0.5;
const CHARACTERS_PER_TOKEN = 4;

/** The project's value, then the user's. */
function valuesOf<Value>(setup: Setup, pick: (settings: Settings) => Value | undefined): Value[] {
  return [dirname(settingsFile(setup)), geminiFolder(setup.env)].flatMap((folder) => {
    const value = pick(readSettings(folder));
    return value === undefined ? [] : [value];
  });
}

export const geminiControls: Controls = {
  file: settingsFile,
  window: {
    safe: [250_000, 200_000],
    margin: 0,
    keeps: 0.3,
    onlyAtPrompts: true,
    present(setup) {
      const [threshold] = valuesOf(setup, ({ model }) => model?.compressionThreshold);
      return { value: Math.round((Number(threshold) || DEFAULT_THRESHOLD) * MODEL_LIMIT) };
    },
    edits: (tokens) => [{ path: ['model', 'compressionThreshold'], value: tokens / MODEL_LIMIT }],
  },
  tools: {
    // As Gemini CLI 0.72.0 sends them.
    optional: { google_web_search: 378, enter_plan_mode: 293 },
    seldomNeeded: false,
    remover(setup) {
      const excluded = valuesOf(setup, ({ tools }) => tools?.exclude).flat();
      return (kind, name) =>
        excluded.includes(name) ? null : { edit: { path: ['tools', 'exclude'], add: name }, takes: [kind] };
    },
  },
  output: {
    capped: /^(run_shell_command|mcp_.*)$/,
    present(setup) {
      const [characters] = valuesOf(setup, ({ tools }) => tools?.truncateToolOutputThreshold);
      return { value: Number(characters) > 0 ? Number(characters) / CHARACTERS_PER_TOKEN : null };
    },
    edits: (tokens) => [{ path: ['tools', 'truncateToolOutputThreshold'], value: tokens * CHARACTERS_PER_TOKEN }],
  },
  nextStep: ({ scope }) =>
    `Start a new Gemini CLI session${scope === 'user' ? '' : ', and trust the folder if it asks'}.`,
};
