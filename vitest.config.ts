import { defineConfig } from 'vitest/config';

const onCluster = {
  globalSetup: 'test/harness/global-setup.ts',
  testTimeout: 180_000,
  hookTimeout: 180_000,
};

export default defineConfig({
  test: {
    // Integration tests mostly wait for the cluster, so even two cores run several files at once.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'unit',
          include: [
            '{cli,functions,knative,scripts,shared,triggers}/**/*.test.ts',
            'test/faults/mutants.test.ts',
            'test/manual/*.test.ts',
            'test/released/!(hand-over).test.ts',
          ],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'audit',
          include: ['test/audit/**/*.test.ts'],
          testTimeout: 600_000,
          hookTimeout: 180_000,
        },
      },
      { test: { name: 'integration', include: ['test/integration/**/*.test.ts'], ...onCluster } },
      {
        test: {
          name: 'hand-over',
          include: ['test/released/hand-over.test.ts', 'test/released/mixed/*.test.ts'],
          testTimeout: 180_000,
          // The first run installs and builds each release.
          hookTimeout: 900_000,
        },
      },
      {
        test: {
          name: 'faults',
          include: ['test/faults/campaign.test.ts'],
          // Schedules mostly wait for controllers. Each wait has a limit of its own, and tells what
          // it waited for.
          maxConcurrency: 16,
          testTimeout: 1_800_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
