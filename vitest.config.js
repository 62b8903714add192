import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    exclude: ['**/node_modules/**'],
    // Deadlines only stop a hung process. No test measures speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
