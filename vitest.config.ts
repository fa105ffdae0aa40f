import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const SLOW = 'test/**/*.slow.test.ts';
const OTHER_PROJECTS = ['test/aws/**', 'test/package/**'];

// Node.js 24 collects its whole heap whenever 64 MiB of buffers have come and gone. Every file that a test reads takes a
// large buffer, and a worker's heap holds many test files, so that would be a third of the tests' time.
const RARE_COLLECTIONS = ['--external-memory-accounted-in-global-limit', '--initial-old-space-size=512'];

const SHARED_WORKERS = {
  // A worker loads the product once for all its files, so a test must undo any change to a global.
  isolate: false,
  execArgv: process.versions.node.startsWith('24.') ? RARE_COLLECTIONS : [],
};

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
          ...SHARED_WORKERS,
          testTimeout: 60_000,
        },
      },
      // These tests start processes, fuzz, build large tables, or keep DuckDB busy.
      { test: { name: 'slow', include: [SLOW], exclude: OTHER_PROJECTS, ...SHARED_WORKERS, testTimeout: 120_000 } },
      './test/aws/vitest.config.ts',
      './test/package/vitest.config.ts',
    ],
  },
});
