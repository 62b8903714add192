import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withWarmHook } from './hook-cache.js';
import { checkout } from './scratch.js';

const modules = join(checkout, 'test/agents/node_modules');
const PROGRAMS = {
  // Installed without scripts, so the binary is still in its platform package.
  claude: `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
  codex: '@openai/codex/bin/codex.js',
  gemini: '@google/gemini-cli/bundle/gemini.js',
};

/** Flags that keep a host from starting the MCP server that `init` registered. */
export const WITHOUT_SERVER = {
  'claude-code': ['--strict-mcp-config'],
  codex: ['-c', 'mcp_servers.waybill.enabled=false'],
  gemini: ['--allowed-mcp-server-names=none'],
};

/** Puts the locked, real agent CLIs first on a scratch box's PATH. */
export function installAgents(box) {
  for (const [name, path] of Object.entries(PROGRAMS)) {
    const link = join(box.root, 'bin', name);
    // A dangling link would let a CLI further down the PATH answer instead.
    if (!existsSync(join(modules, path))) throw new Error(`${path} is missing: run node scripts/install-agents.mjs`);
    if (!existsSync(link)) symlinkSync(join(modules, path), link);
  }
}

/** Points the box's Claude Code at a scripted API. Returns `claude(prompt, args, execOptions)`, which runs it headless. */
export function useClaudeCode(box, api) {
  installAgents(box);
  Object.assign(box.env, {
    ANTHROPIC_BASE_URL: api.url,
    ANTHROPIC_API_KEY: 'dummy-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    // On a busy machine its first request would go out before an MCP server has listed its tools.
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '60000',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
  });
  return (prompt, args = [], options = {}) =>
    withWarmHook(box, 'claude-code', () =>
      box.exec(['claude', '-p', '--output-format', 'json', ...args], { input: prompt, ...options }),
    );
}

/** The same for Codex. It writes the box's config.toml. */
export function useCodex(box, api) {
  installAgents(box);
  box.env.SCRIPTED_KEY = 'dummy-key';
  writeFileSync(
    join(box.env.CODEX_HOME, 'config.toml'),
    `model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "${api.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
  );
  return (prompt, args = [], options = {}) =>
    withWarmHook(box, 'codex', () =>
      box.exec(['codex', 'exec', '--json', '--skip-git-repo-check', ...args, '-'], { input: prompt, ...options }),
    );
}

/** The same for Gemini CLI. It writes the box's user settings. */
export function useGemini(box, api) {
  installAgents(box);
  Object.assign(box.env, {
    GOOGLE_GEMINI_BASE_URL: api.url,
    GEMINI_API_KEY: 'dummy-key',
    GEMINI_CLI_NO_RELAUNCH: 'true',
  });
  mkdirSync(join(box.home, '.gemini'), { recursive: true });
  const settings = {
    security: { auth: { selectedType: 'gemini-api-key' } },
    general: { maxAttempts: 1, enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
  };
  writeFileSync(join(box.home, '.gemini/settings.json'), JSON.stringify(settings, null, 2));
  return (prompt, args = [], options = {}) =>
    withWarmHook(box, 'gemini', () =>
      box.exec(['gemini', '--skip-trust', '-m', 'gemini-2.5-pro', '-o', 'json', ...args], {
        input: prompt,
        ...options,
      }),
    );
}
