import manifest from '../package.json' with { type: 'json' };

/** The build replaces this name with the commit. Under plain `node` it does not exist. */
declare const BUILT_FROM_COMMIT: string | null;

/** The release of the operator and the plugin. package.json is the one place that sets it. */
export const VERSION: string = manifest.version;

/** The commit that this program was built from, which tells two builds of one release apart. */
export const COMMIT: string = typeof BUILT_FROM_COMMIT === 'string' ? BUILT_FROM_COMMIT : 'unknown';

/** The label with `VERSION`, on each component's objects and pods. Release 0.1.0 had none. */
export const VERSION_LABEL = 'app.kubernetes.io/version';
