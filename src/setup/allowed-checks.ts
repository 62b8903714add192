import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { manifestScripts } from '../evidence/check-scripts.js';
import { readIfPresent } from '../system/read-text.js';

/** These can only read, and their paths are held to the project. */
export const READ_ONLY_CHECKS: readonly string[] = ['grep *', 'test *'];

const CHECKING = /^(test|lint|build|check|typecheck|type-check|vet)([:-](unit|types|ci|check|all))?$/;
const LOCKS = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock', bun: 'bun.lock' };
const BY_FILE: Record<string, string[]> = {
  'go.mod': ['go test ./...', 'go vet ./...', 'go build ./...'],
  'Cargo.toml': ['cargo test', 'cargo check', 'cargo clippy', 'cargo build'],
  'pom.xml': ['mvn test'],
  gradlew: ['./gradlew test'],
  'mix.exs': ['mix test'],
  '.rspec': ['bundle exec rspec'],
};
const PYTHON_SETTINGS = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];

/** The project's own test, lint and build commands. Each is whole: an argument such as `go test -exec` can run any program. */
export function projectCommands(root: string): string[] {
  const has = (name: string): boolean => existsSync(join(root, name));
  const text = (name: string): string => readIfPresent(join(root, name)) ?? '';

  const manager = Object.entries(LOCKS).find(([, lock]) => has(lock))?.[0] ?? 'npm';
  const scripts = Object.entries(manifestScripts(join(root, 'package.json')))
    .filter(([name, script]) => CHECKING.test(name) && !/no test specified/.test(script ?? ''))
    .map(([name]) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`));
  const targets = [...(text('Makefile') || text('makefile')).matchAll(/^([\w-]+)\s*:(?!=)/gm)].flatMap(
    ([, name = '']) => (CHECKING.test(name) ? [`make ${name}`] : []),
  );
  const python = PYTHON_SETTINGS.map(text).join('\n');
  const usesPytest =
    /pytest/.test(python) ||
    ['pytest.ini', 'conftest.py', 'tests/conftest.py'].some(has) ||
    (python.trim() !== '' && has('tests'));
  const run = has('uv.lock') ? 'uv run ' : '';
  return [
    ...new Set([
      ...scripts,
      ...targets,
      ...Object.entries(BY_FILE).flatMap(([name, commands]) => (has(name) ? commands : [])),
      ...(usesPytest ? [`${run}pytest`, `${run}pytest -q`] : []),
      ...(/\bruff\b/.test(python) || has('ruff.toml') ? [`${run}ruff check .`] : []),
      ...(/\bmypy\b/.test(python) || has('mypy.ini') ? [`${run}mypy .`] : []),
    ]),
  ];
}
