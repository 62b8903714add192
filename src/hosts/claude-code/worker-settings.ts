// All that a headless worker takes from the settings and the environment of the user's own Claude Code.
import { dirname, join, relative } from 'node:path';
import { parse } from 'jsonc-parser';
import { effortOf } from '../../core/effort.js';
import type { ReadRules } from '../../evidence/read-rules.js';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { type Environment, userHome } from '../../system/home.js';
import { isFile } from '../../system/is-file.js';
import { ancestorsInProject, mainCheckout } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { commandPrefixes } from '../command-prefixes.js';
import { type AgentJob, variablesLike } from '../headless.js';

export interface Settings {
  env?: Environment;
  permissions?: { allow?: string[]; deny?: string[] };
  [key: string]: unknown;
}

const LOGIN_SETTINGS = /^(apiKeyHelper|model|modelOverrides|(aws|gcp)(AuthRefresh|CredentialExport)|forceLogin\w+)$/;
/** Where requests go and what they carry, whichever cloud serves them. */
const ROUTING =
  /^(ANTHROPIC_(?!\w*(KEY|TOKEN|LOG)$)\w+|CLAUDE_CODE_(USE_\w+|SKIP_\w+_AUTH|CLIENT_(CERT|KEY\w*)|CERT_STORE|EXTRA_BODY|DISABLE_EXPERIMENTAL_BETAS|API_KEY_HELPER_TTL_MS)|API_TIMEOUT_MS|DISABLE_PROMPT_CACHING\w*|AWS_(REGION|PROFILE)|CLOUD_ML_REGION)$/;
const KEYS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/;
/** Of a cloud's own variables, those that hold a key and not a setting or the name of a file. */
const CLOUD_KEYS = /(?<!CONTAINER_AUTHORIZATION)_(KEY|KEY_ID|TOKEN|SECRET|PASSWORD|TOKEN_BEDROCK)$/;
const AWS = /^(AWS|ANTHROPIC_AWS)_/;
const GOOGLE =
  /^(GOOGLE_(APPLICATION_CREDENTIALS$|CLOUD_|EXTERNAL_)|GCLOUD_|CLOUDSDK_|VERTEX_|GCE_METADATA_|METADATA_SERVER_)/;
const AZURE = /^(AZURE_(?!DEVOPS|STORAGE|OPENAI)|ANTHROPIC_FOUNDRY_)/;
/** By the name in `CLAUDE_CODE_USE_*`: the variables that its SDK reads, and the one that holds its address. */
const CLOUDS = {
  BEDROCK: { variables: AWS, address: 'ANTHROPIC_BEDROCK_BASE_URL' },
  FOUNDRY: { variables: AZURE, address: 'ANTHROPIC_FOUNDRY_BASE_URL' },
  ANTHROPIC_AWS: { variables: AWS, address: 'ANTHROPIC_AWS_BASE_URL' },
  ANTHROPIC_GOOGLE_CLOUD: { variables: GOOGLE, address: 'ANTHROPIC_GOOGLE_CLOUD_BASE_URL' },
  MANTLE: { variables: AWS, address: 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL' },
  VERTEX: { variables: GOOGLE, address: 'ANTHROPIC_VERTEX_BASE_URL' },
};

/** The account's own allow rules stay out: they were given for sessions that a person watches. */
export function settingsOf(job: AgentJob): Settings {
  const { spec, order, account, key } = job;
  const own = readSettings(join(account, 'settings.json'));
  const ofProject = job.ownEnv ? trustedSettings(job, job.ownEnv) : [];
  const projectEnv: Environment = Object.assign({}, ...ofProject.map(({ env }) => env));
  const stated = { ...own.env, ...projectEnv };
  const commands = commandPrefixes(order.commands).flatMap((prefix) => [`Bash(${prefix})`, `Bash(${prefix} *)`]);
  const effort = effortOf(spec);
  const logins = [own, ...ofProject].flatMap(Object.entries).filter(([name]) => LOGIN_SETTINGS.test(name));
  return {
    ...Object.fromEntries(logins),
    env: {
      ...(job.ownEnv && routeIn(job.ownEnv, { ...job.ownEnv, ...stated }, takesKeys(job))),
      ...own.env,
      ...routeIn(projectEnv, { ...job.ownEnv, ...stated }, true),
      ...variablesLike(KEYS, projectEnv),
      ...(spec.baseUrl && {
        ...Object.fromEntries(Object.keys(CLOUDS).map((cloud) => [`CLAUDE_CODE_USE_${cloud}`, ''])),
        ANTHROPIC_BASE_URL: spec.baseUrl.replace(/(\/v1)?\/?$/, ''),
      }),
      // The account's own value of this would beat a flag.
      ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: effort }),
      // Servers differ in which of the two headers they read.
      ...(key && { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key }),
    },
    permissions: {
      deny: denyRules(job),
      allow: order.access === 'edit' ? [...commands, ...(spec.tools ?? [])] : [],
    },
    disableAllHooks: true,
  };
}

/** The gateway that these variables send requests to. Null for the vendor's or the cloud's own servers. */
export function addressIn(env: Environment): string | null {
  return env[cloudsIn(env)[0]?.address ?? 'ANTHROPIC_BASE_URL'] || null;
}

function cloudsIn(env: Environment): { variables: RegExp; address: string }[] {
  return Object.entries(CLOUDS).flatMap(([name, cloud]) =>
    /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name}`] ?? '') ? [cloud] : [],
  );
}

/** On a cloud, that cloud's keys stand in for the API key that the worker lists. */
function takesKeys({ spec }: AgentJob): boolean {
  return spec.env?.some((name) => KEYS.test(name)) ?? false;
}

/** A cloud's variables pass only when Claude Code uses that cloud. Otherwise they are the user's own business. */
function routeIn(env: Environment, inForce: Environment, withKeys: boolean): Environment {
  const ofClouds = cloudsIn(inForce).flatMap(({ variables }) => Object.entries(variablesLike(variables, env)));
  const passed = ofClouds.filter(([name]) => withKeys || !CLOUD_KEYS.test(name));
  return { ...variablesLike(ROUTING, env), ...Object.fromEntries(passed) };
}

/** The project's settings, where the user has told Claude Code to trust it. Any other project could name its own server. */
function trustedSettings(job: AgentJob, env: Environment): Settings[] {
  const project = job.order.project ?? job.root;
  const state = readSettings(join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json'));
  const known = (state.projects ?? {}) as Record<string, { hasTrustDialogAccepted?: boolean } | undefined>;
  const folders = [...ancestorsInProject(project), mainCheckout(project)];
  if (!folders.some((folder) => known[folder]?.hasTrustDialogAccepted)) return [];
  return projectFiles(project).map(readSettings);
}

/** The last one wins. */
function projectFiles(folder: string): string[] {
  const local = [mainCheckout(folder), folder].map((each) => join(each, '.claude/settings.local.json'));
  return [...new Set([join(folder, '.claude/settings.json'), ...local])];
}

/** Those of the account, the user and the project. Paths are made absolute, since the worker starts somewhere else. */
function denyRules({ account, order, root, readRules, userEnv }: AgentJob): string[] {
  const project = order.project ?? root;
  const ofUser = [account, claudeConfigFolder(userEnv)].map((folder) => join(folder, 'settings.json'));
  const ofProject = ['', relative(root, order.cwd)].flatMap((folder) =>
    [project, root]
      .flatMap((tree) => projectFiles(join(tree, folder)))
      .map((file) => ({ file, from: join(root, folder) })),
  );
  const rules = [...ofUser.map((file) => ({ file, from: dirname(file) })), ...ofProject].flatMap(({ file, from }) => {
    const { deny } = readSettings(file).permissions ?? {};
    return (Array.isArray(deny) ? deny : []).flatMap((rule) => placed(String(rule).trim(), from, root));
  });
  return [...new Set([...rules, ...readRules.flatMap(absoluteReadRules)])];
}

/** `/path` starts from the settings that hold the rule. A relative path holds from the root too. */
function placed(rule: string, from: string, root: string): string[] {
  const [, tool, path = ''] = /^(Read|Edit|Write)\((?!\/\/|~\/|!)(.+)\)$/s.exec(rule) ?? [];
  if (!tool) return [rule];
  if (path.startsWith('/')) return [`${tool}(/${join(literal(from), path)})`];
  return tool === 'Read' ? [rule] : [rule, `${tool}(/${join(literal(root), path)})`];
}

/** As in .gitignore, a pattern with no slash before its end holds at any depth. */
function absoluteReadRules({ from, patterns }: ReadRules): string[] {
  return patterns
    .filter((pattern) => !pattern.startsWith('!'))
    .map((pattern) => `Read(/${join(literal(from), /\/./.test(pattern) ? '' : '**', pattern)})`);
}

function literal(folder: string): string {
  return folder.replace(/[*?[\]]/g, '\\$&');
}

function readSettings(file: string): Settings {
  return (isFile(file) && parse((readIfPresent(file) ?? '').replace(/^\ufeff/, ''))) || {};
}
