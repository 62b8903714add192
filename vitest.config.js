import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Slowest first. A test file belongs to the first tier that names it, and the last names every file. */
const TIERS = {
  install: ['test/install.test.ts'],
  packaging: ['test/packaging/**/*.test.ts', 'test/{library,plugin,schemas}.test.ts'],
  ui: ['test/ui/**/*.test.ts'],
  hosts: [
    'test/{hosts,workers}/**/*.test.ts',
    'test/**/{*.,}{hosts,agents,browser,queue}.test.ts',
    'test/**/real-*.test.ts',
    'test/{consult,doctor}.test.ts',
    'test/hook/{endings,main-job,other-routes}.test.ts',
    'test/savings/holdout.test.ts',
  ],
  commands: [
    'test/{run,mcp}/**/*.test.ts',
    'test/*.test.ts',
    'test/tree/apply.test.ts',
    'test/hook/own-turn.test.ts',
    'src/decide/explain.test.ts',
    'test/**/{commands,crash,limits}.test.ts',
  ],
  unit: ['src/**/*.test.ts'],
  integration: ['**/*.test.ts'],
};

/** A long file that started last would leave the other workers idle. */
class SlowTiersFirst extends BaseSequencer {
  async sort(files) {
    const place = ({ project }) => Object.keys(TIERS).indexOf(project.name);
    return (await super.sort(files)).sort((one, other) => place(one) - place(other));
  }
}

export default defineConfig({
  test: {
    projects: Object.entries(TIERS).map(([name, include], index) => ({
      extends: true,
      test: {
        name,
        include,
        exclude: Object.values(TIERS).slice(0, index).flat(),
        // For a git URL, two npm processes unpack into one folder, and on a busy disk the second trips over the first.
        ...(name === 'install' && { sequence: { groupOrder: 1 }, retry: 1 }),
      },
    })),
    exclude: ['**/node_modules/**'],
    sequence: { sequencer: SlowTiersFirst },
    // Tests often wait for a host, a timer or the disk, so it takes more workers than cores to keep the cores busy.
    maxWorkers: availableParallelism() + 2,
    // Each test keeps its state in a scratch folder, so files can share a worker and what it has compiled.
    isolate: false,
    restoreMocks: true,
    // Deadlines only stop a hung process. No test measures speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
