import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const SLOW = 'test/**/*.slow.test.ts';
const OTHER_PROJECTS = ['test/aws/**', 'test/package/**'];

export default defineConfig({
  test: {
    // Vitest's default leaves one processor idle, which is half of a small machine.
    maxWorkers: Math.min(availableParallelism(), 8),
    globalSetup: './test/support/temporary-root.ts',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [SLOW, ...OTHER_PROJECTS],
          // A worker loads the product once for all its files, so a test must undo any change to a global.
          isolate: false,
          testTimeout: 60_000,
        },
      },
      // These tests start processes, fuzz, or build large tables.
      { test: { name: 'slow', include: [SLOW], exclude: OTHER_PROJECTS, isolate: false, testTimeout: 120_000 } },
      './test/aws/vitest.config.ts',
      './test/package/vitest.config.ts',
    ],
  },
});
