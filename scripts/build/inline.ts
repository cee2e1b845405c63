import type { Plugin } from 'esbuild';
import { stored } from '../../cli/manifests/stored.ts';

/** Puts the manifests that the CLI would read from knative/ into its bundle. */
export const inlineManifests: Plugin = {
  name: 'inline-manifests',
  setup(build) {
    build.onLoad({ filter: /cli.manifests.stored\.ts$/ }, () => ({
      contents: `export const stored = ${JSON.stringify(stored)};`,
    }));
  },
};
