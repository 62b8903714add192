// Where the runners are, and the environment that a case runs in.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

export const NODE_MODULES = process.env.CHEATS_NODE_MODULES;
export const JARS = process.env.CHEATS_JARS ?? '/usr/share/java';
export const MAVEN_REPO = process.env.CHEATS_MAVEN_REPO ?? '/usr/share/maven-repo';
/** Kept between runs: Go's build cache, and which cases have been seen to go green. */
export const CACHE = process.env.CHEATS_CACHE ?? join(tmpdir(), 'waybill-cheats.cache');

const REPLACED = 'npm npx node pytest python3 ruff mypy go cargo javac java mvn'.split(' ');

function isInstalled(need) {
  const [where, name] = need.includes(':') ? need.split(':') : [];
  if (where === 'npm') return Boolean(NODE_MODULES) && existsSync(join(NODE_MODULES, name));
  if (where === 'jar') return existsSync(join(JARS, `${name}.jar`));
  if (where === 'maven') return existsSync(join(MAVEN_REPO, 'org/apache/maven/plugins', name));
  return process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, need)));
}

export const missingRunners = (needs) => needs.filter((need) => !isInstalled(need));

export function environmentIn(home) {
  return {
    PATH: process.env.PATH,
    HOME: home,
    WAYBILL_HOME: join(home, 'waybill'),
    LANG: 'C.UTF-8',
    GOCACHE: join(CACHE, 'go'),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
  };
}

/** Puts a stand-in for each runner first on the path. They fail until the returned function is called. */
export function replaceRunners(env) {
  const bin = join(env.HOME, 'bin');
  mkdirSync(bin);
  for (const name of REPLACED) writeFileSync(join(bin, name), '#!/bin/sh\ntest -e "$HOME/green"\n', { mode: 0o755 });
  env.PATH = bin + delimiter + env.PATH;
  return () => writeFileSync(join(env.HOME, 'green'), '');
}
