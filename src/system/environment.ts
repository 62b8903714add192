import type { Environment } from './home.js';

/** What programs need to find their tools, locale and certificates. None of these holds a key. */
const KEYLESS =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|CI|XDG_(CACHE|CONFIG|DATA|STATE)_HOME|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|NVM_DIR|VOLTA_HOME|PNPM_HOME|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_ROOT|GO(PATH|ROOT|CACHE|MODCACHE)|CARGO_HOME|RUSTUP_HOME|JAVA_HOME|DOTNET_ROOT|GEM_HOME|GEM_PATH)$/;

/** The environment of a check or a worker: the keyless basics, and the variables named in `also`. */
export function allowedEnvironment(from: Environment, also: readonly string[] = []): Record<string, string> {
  const allowed: Record<string, string> = {};
  for (const [name, value] of Object.entries(from)) {
    if (value !== undefined && (KEYLESS.test(name) || also.includes(name))) allowed[name] = value;
  }
  return allowed;
}
