import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { useCodex, useGemini } from '../support/agents.js';
import { inTurn } from '../support/scripted-api.js';
import { KINDS, workerOf } from './kinds.js';

const json = JSON.stringify;
const OWN_ACCOUNT = { baseUrl: undefined, env: ['ANTHROPIC_API_KEY'] };
/** No cloud's SDK may look for credentials on the network. */
const NO_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' };
const HEADER = 'gateway-secret-1234';

/** Notes each request, and refuses it in words that repeat its secret header. */
async function gateway() {
  const requests = [];
  const server = createServer(({ url, headers, method }, response) => {
    if (method === 'POST') requests.push({ url, headers });
    const message = `no such team: ${headers['x-team-key']}`;
    response.writeHead(403, { 'content-type': 'application/json' }).end(json({ message, error: { message } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** In the account's settings, so that nothing leaves this machine even if the variables under test are dropped. */
function neverTheRealCloud(box, env) {
  box.write({ [join(box.home, '.claude/settings.json')]: json({ env: { ...NO_METADATA, ...env } }) });
}

describe("a Claude Code worker on the user's own account", () => {
  const sigV4 = (id) => expect.stringContaining(`Credential=${id}/`);
  const credentials = '[default]\naws_access_key_id = FROMFILE\naws_secret_access_key = dummy\n';
  const bedrock = (url) => ({ CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'us-east-1', ANTHROPIC_BEDROCK_BASE_URL: url });

  it.each([
    ['Bedrock with no signature', (url) => ({ ...bedrock(url), CLAUDE_CODE_SKIP_BEDROCK_AUTH: '1' }), '/model/', {}],
    [
      'Bedrock with a credentials file',
      (url, box) => ({ ...bedrock(url), AWS_SHARED_CREDENTIALS_FILE: join(box.project, 'aws.ini') }),
      '/model/',
      { authorization: sigV4('FROMFILE') },
    ],
    [
      'Bedrock with keys',
      (url) => ({ ...bedrock(url), AWS_ACCESS_KEY_ID: 'FROMENV', AWS_SECRET_ACCESS_KEY: 'dummy' }),
      '/model/',
      { authorization: sigV4('FROMENV') },
    ],
    [
      'Vertex',
      (url) => ({
        CLAUDE_CODE_USE_VERTEX: '1',
        CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
        ANTHROPIC_VERTEX_BASE_URL: url,
        ANTHROPIC_VERTEX_PROJECT_ID: 'shop',
        CLOUD_ML_REGION: 'us-east5',
      }),
      '/projects/shop/locations/us-east5/',
      {},
    ],
    [
      'Foundry',
      (url) => ({ CLAUDE_CODE_USE_FOUNDRY: '1', ANTHROPIC_FOUNDRY_BASE_URL: url, ANTHROPIC_FOUNDRY_API_KEY: 'dummy' }),
      '/v1/messages',
      { 'x-api-key': 'dummy' },
    ],
  ])('goes through the gateway to %s', async (_, variables, path, headers) => {
    const { run, box } = await workerOf('claude-code', () => 'unused', { 'aws.ini': credentials });
    const { url, requests } = await gateway();
    neverTheRealCloud(box, { HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' });
    Object.assign(box.env, variables(url, box), { ANTHROPIC_CUSTOM_HEADERS: `X-Team-Key: ${HEADER}` });

    const { ending, place } = await run({}, OWN_ACCOUNT);
    expect(requests.at(-1)).toMatchObject({
      url: expect.stringContaining(path),
      headers: { 'x-team-key': HEADER, ...headers },
    });
    expect(place.baseUrl).toBe(url);
    expect(ending.why).toContain('no such team: [masked ANTHROPIC_CUSTOM_HEADERS]');
  });

  it('is given nothing of a cloud that Claude Code does not use', async () => {
    const script = inTurn({ tools: [KINDS['claude-code'].shell('sh env.sh')] }, 'Done.');
    const { run, box, api } = await workerOf('claude-code', script, { 'env.sh': 'env' });
    const unused = { AWS_SECRET_ACCESS_KEY: 'x', GOOGLE_APPLICATION_CREDENTIALS: 'x', ANTHROPIC_FOUNDRY_API_KEY: 'x' };
    Object.assign(box.env, unused, { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: 'dummy' });
    await run({ access: 'edit', commands: ['sh env.sh'] }, OWN_ACCOUNT);
    expect(api.requests[1].latest).toContain('HOME=');
    for (const name of Object.keys(unused)) expect(api.requests[1].latest).not.toContain(name);
  });

  it.each([true, false])("follows the project's gateway only if the project is trusted: %s", async (trusted) => {
    const { run, box, api } = await workerOf('claude-code', () => 'Done.');
    const { url } = await gateway();
    Object.assign(box.env, { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: 'dummy' });
    box.write({
      '.claude/settings.json': json({ env: { ANTHROPIC_BASE_URL: url } }),
      [join(box.home, '.claude/.claude.json')]: json({
        projects: { [box.project]: { hasTrustDialogAccepted: trusted } },
      }),
    });
    const { place } = await run({}, OWN_ACCOUNT);
    expect([place.baseUrl, api.requests.length]).toEqual(trusted ? [url, 0] : [api.url, 1]);
  });
});

it("sends none of the user's routing to a worker's own baseUrl", async () => {
  const { run, box, api } = await workerOf('claude-code', () => 'Done.');
  Object.assign(box.env, { ANTHROPIC_CUSTOM_HEADERS: `X-Team-Key: ${HEADER}` });
  expect((await run()).ending.kind).toBe('whole');
  expect(json(api.requests)).not.toContain(HEADER);
});

it("gives a Codex worker the headers that the user's provider takes from variables", async () => {
  const { run, box, api } = await workerOf('codex', () => 'Done.');
  useCodex(box, api);
  const config = join(box.env.CODEX_HOME, 'config.toml');
  box.write({ [config]: `${box.read(config)}env_http_headers = { "X-Team-Key" = "TEAM" }\n` });
  box.env.TEAM = HEADER;
  await run({}, { baseUrl: undefined, env: ['SCRIPTED_KEY'] });
  expect(api.requests[0].headers['x-team-key']).toBe(HEADER);
});

it("sends a Gemini CLI worker through the user's gateway to Vertex", async () => {
  const { run, box, api } = await workerOf('gemini', () => 'unused');
  const { url, requests } = await gateway();
  useGemini(box, api);
  box.write({
    [join(box.home, '.gemini/settings.json')]: json({ security: { auth: { selectedType: 'vertex-ai' } } }),
    [join(box.home, '.gemini/.env')]: 'METADATA_SERVER_DETECTION=none\n',
  });
  const variables = { GOOGLE_VERTEX_BASE_URL: url, GEMINI_CLI_CUSTOM_HEADERS: `X-Team-Key: ${HEADER}` };
  Object.assign(box.env, variables, { GOOGLE_API_KEY: 'dummy', HTTPS_PROXY: url, NO_PROXY: '127.0.0.1' });
  const { ending, place } = await run({}, { baseUrl: undefined, env: ['GOOGLE_API_KEY'] });
  expect(requests[0]).toMatchObject({
    url: expect.stringContaining('publishers/google'),
    headers: { 'x-team-key': HEADER },
  });
  expect(place.baseUrl).toBe(url);
  expect(ending.why).not.toContain(HEADER);
});
