// The Dockerfile's steps, for a folder in place of /app and with this Node as the base.
import { execFile } from 'node:child_process';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

/** What the Dockerfile sets, but for `PATH`. */
export const IMAGE_ENV = { NODE_ENV: 'production', MALLOC_ARENA_MAX: '1' };

/** An image's files in a folder. */
export interface Image {
  /** The program that a container starts, with a component's name as its argument. */
  entryPoint: string;
  /** What the Dockerfile sets. */
  env: NodeJS.ProcessEnv;
}

/** `bundle` is the Dockerfile's `BUNDLE`. The plugin and the audit's program are left out. */
export async function assembleImage(dist: string, app: string, bundle = ''): Promise<Image> {
  await cp(join(dist, `${bundle || 'launcher'}.cjs`), join(app, 'main.cjs'));
  for (const name of bundle ? [] : ['bridge.cjs', 'functions']) {
    await cp(join(dist, name), join(app, name), { recursive: true });
  }
  const env = { ...IMAGE_ENV, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  const prepare = [join(dist, 'prepare-image.cjs'), app];
  const { stderr } = await promisify(execFile)(process.execPath, prepare, {
    env: { ...env, BUNDLE: bundle },
  });
  if (stderr !== '') {
    throw new Error(`the snapshot was not made cleanly: ${stderr}`);
  }
  return { entryPoint: join(app, 'start'), env };
}
