import type { Environment } from './home.js';

/** What programs need to find their tools, locale and certificates. None of these holds a key. */
const KEYLESS = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\\w+|CI|XDG_(CACHE|CONFIG|DATA|STATE)_HOME',
    'SSL_CERT_(FILE|DIR)|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_NO_LAZY_FETCH',
    'NODE_EXTRA_CA_CERTS|NVM_DIR|VOLTA_HOME|PNPM_HOME|COREPACK_HOME|p?npm_config_(verify_deps_before_run|package_import_method)',
    'VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYENV_(ROOT|VERSION)|PIP_REQUIRE_VIRTUALENV|UV_(CACHE_DIR|LINK_MODE|NO_SYNC|OFFLINE|PYTHON)',
    'GO(PATH|ROOT|CACHE|MODCACHE|BIN|FLAGS|TOOLCHAIN|PRIVATE)|CGO_ENABLED',
    'CARGO_(HOME|TARGET_DIR|INSTALL_ROOT|NET_OFFLINE)|RUSTUP_(HOME|TOOLCHAIN)|RUSTFLAGS',
    'JAVA_HOME|DOTNET_ROOT|GEM_HOME|GEM_PATH',
  ].join('|')})$`,
);

/** The environment of a check or a worker: the keyless basics, and the variables named in `also`. */
export function allowedEnvironment(from: Environment, also: readonly string[] = []): Record<string, string> {
  const allowed: Record<string, string> = {};
  for (const [name, value] of Object.entries(from)) {
    if (value !== undefined && (KEYLESS.test(name) || also.includes(name))) allowed[name] = value;
  }
  return allowed;
}
