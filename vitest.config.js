import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** A test file belongs to the first tier that names it. The last names every file, so none is left out. */
const TIERS = {
  ui: ['test/ui/**/*.test.ts'],
  packaging: ['test/packaging/**/*.test.ts', 'test/{install,library,plugin,schemas}.test.ts'],
  hosts: [
    'test/{hosts,workers}/**/*.test.ts',
    'test/**/{*.,*-,}{hosts,agents,browser,queue}.test.ts',
    'test/**/real-*.test.ts',
    'test/{consult,doctor}.test.ts',
    'test/hook/{endings,main-job,other-routes}.test.ts',
    'test/savings/holdout.test.ts',
  ],
  commands: ['test/{run,mcp}/**/*.test.ts', 'test/*.test.ts', 'test/hook/limits.test.ts'],
  unit: ['src/**/*.test.ts'],
  integration: ['**/*.test.ts'],
};

export default defineConfig({
  test: {
    projects: Object.entries(TIERS).map(([name, include], index) => ({
      extends: true,
      test: { name, include, exclude: Object.values(TIERS).slice(0, index).flat() },
    })),
    exclude: ['**/node_modules/**'],
    // Tests often wait for a process or a timer, so one more worker than cores keeps the cores busy.
    maxWorkers: availableParallelism() + 1,
    // Each test keeps its state in a scratch folder, so files can share a worker and what it has compiled.
    isolate: false,
    // Deadlines only stop a hung process. No test measures speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
