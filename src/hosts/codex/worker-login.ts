import type { Environment } from '../../system/home.js';
import { type AgentJob, variablesLike } from '../headless.js';
import { type Provider, readConfig } from './config.js';

/** All that a worker takes from its account's config.toml, besides the provider. Its MCP servers and trust stay out. */
const LOGIN_KEYS =
  /^(model|model_provider|model_reasoning_effort|openai_base_url|chatgpt_base_url|cli_auth_credentials_store|forced_login_method|forced_chatgpt_workspace_id)$/;
const ROUTING = /^OPENAI_(ORGANIZATION|PROJECT)$/;
/** Settings and the names of files. Keys pass only when the worker lists them. */
const BEDROCK_ROUTING = /^AWS_(?!ACCESS_KEY_ID$|SECRET_ACCESS_KEY$|(SESSION|SECURITY)_TOKEN$|BEARER_TOKEN_)/;
const KEY_VARIABLE = 'WAYBILL_PROVIDER_KEY';
/** By itself Codex would send a failing request thirty times. */
const RETRIES = { request_max_retries: 2, stream_max_retries: 1 };

interface Login {
  config: Record<string, unknown>;
  env: Environment;
  baseUrl: string | null;
}

/** How the worker reaches its model. The config goes on a command line, which others can read, so secrets go in `env`. */
export function loginOf({ spec, account, key, ownEnv }: AgentJob): Login {
  const own = readConfig(account);
  const config = Object.fromEntries(Object.entries(own).filter(([name]) => LOGIN_KEYS.test(name)));
  const credentials = key ? { experimental_bearer_token: key } : { requires_openai_auth: true };
  const name = spec.baseUrl ? 'waybill' : (own.model_provider ?? 'openai');
  const provider: Provider | undefined = spec.baseUrl
    ? { name, base_url: spec.baseUrl, wire_api: 'responses', ...RETRIES, ...credentials }
    : own.model_providers?.[name];
  const env = {
    ...variablesLike(ROUTING, ownEnv),
    ...(name.startsWith('amazon-bedrock') && variablesLike(BEDROCK_ROUTING, ownEnv)),
  };
  if (!provider) return { config, env, baseUrl: own.openai_base_url ?? null };

  const { experimental_bearer_token: token, http_headers: written, ...open } = provider;
  const fromEnv = Object.entries(open.env_http_headers ?? {}).filter(([, variable]) => ownEnv?.[variable]);
  const headers = {
    ...written,
    ...Object.fromEntries(fromEnv.map(([header, variable]) => [header, ownEnv?.[variable]])),
  };
  if (token) env[KEY_VARIABLE] = token;
  if (token) open.env_key = KEY_VARIABLE;
  Object.entries(headers).forEach(([header, value], index) => {
    const variable = `WAYBILL_PROVIDER_HEADER_${index}`;
    env[variable] = value;
    open.env_http_headers = { ...open.env_http_headers, [header]: variable };
  });
  return {
    config: { ...config, model_provider: name, model_providers: { [name]: open } },
    env,
    baseUrl: provider.base_url ?? null,
  };
}
