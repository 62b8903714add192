// The size of an agent's first request as a Waybill worker, beside that of the same CLI run headless with its defaults.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { loadSource } from './load-source.mjs';

const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const sizes = [];
const server = createServer(async (request, response) => {
  const { length } = await buffer(request);
  if (request.method === 'POST') sizes.push(length);
  response.writeHead(401).end('{}');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const baseUrl = `http://127.0.0.1:${server.address().port}`;

const provider = `model_providers.bench={name="bench",base_url="${baseUrl}",request_max_retries=0,stream_max_retries=0}`;
const codexConfig = ['model_provider="bench"', provider, 'analytics.enabled=false', 'features.plugins=false'];
const agents = {
  'claude-code': ['claude', `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`, '--print'],
  codex: [
    'codex',
    '@openai/codex/bin/codex.js',
    'exec',
    '--skip-git-repo-check',
    ...codexConfig.map((line) => `--config=${line}`),
  ],
  gemini: ['gemini', '@google/gemini-cli/bundle/gemini.js', '--skip-trust', '--yolo', '--model=gemini-2.5-pro'],
};
const env = {
  PATH: [join(root, 'bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
  HOME: root,
  WAYBILL_HOME: join(root, 'state'),
  ANTHROPIC_BASE_URL: baseUrl,
  ANTHROPIC_API_KEY: 'none',
  CLAUDE_CODE_MAX_RETRIES: '0',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  GOOGLE_GEMINI_BASE_URL: baseUrl,
  GEMINI_API_KEY: 'none',
};
const cwd = join(root, 'project');
for (const folder of ['bin', '.gemini', 'project']) mkdirSync(join(root, folder));
const geminiSettings = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false },
};
writeFileSync(join(root, '.gemini/settings.json'), JSON.stringify(geminiSettings));

const { runWorker } = await loadSource('workers/run-worker');

async function firstRequest(start) {
  sizes.length = 0;
  await start();
  return sizes[0];
}

console.log('First request in bytes, and its share of the default');
for (const [kind, [program, path, ...args]] of Object.entries(agents)) {
  symlinkSync(resolve('test/agents/node_modules', path), join(root, 'bin', program));
  const plain = await firstRequest(
    () => new Promise((done) => execFile(program, args, { cwd, env }, done).stdin.end('Go.')),
  );
  const cells = [`default ${plain}`];
  for (const access of ['edit', 'read', 'none']) {
    const spec = { kind, baseUrl, model: kind === 'gemini' ? 'gemini-2.5-pro' : undefined };
    const order = { brief: 'Go.', cwd, stage: 'work', items: [], access, commands: ['npm test'], timeoutMs: 60_000 };
    const bytes = await firstRequest(() => runWorker({ name: kind, spec, folder: cwd }, order, env));
    cells.push(`${access} ${bytes} (${(bytes / plain).toFixed(2)}x)`);
  }
  console.log(`${kind.padEnd(12)} ${cells.join('   ')}`);
}
server.close();
rmSync(root, { recursive: true, force: true });
