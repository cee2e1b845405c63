import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';

/** A folder with a copy of the script. Its bin and sbin come first on PATH. */
function checkout(onTestFinished: TestContext['onTestFinished']): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tools-')));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const file of ['tools.sh', 'tools.env']) {
    cpSync(join(import.meta.dirname, file), join(root, 'scripts', file));
  }
  return root;
}

function writeScript(path: string, line: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${line}\n`, { mode: 0o755 });
}

function runTools(root: string, tool: string): SpawnSyncReturns<string> {
  const env = { PATH: `${root}/bin:${root}/sbin:/usr/bin:/bin`, HOME: root };
  return spawnSync('sh', [join(root, 'scripts/tools.sh'), tool], { env, encoding: 'utf8' });
}

test('on macOS, tools.sh says that the embedded cluster needs Linux', ({ onTestFinished }) => {
  const root = checkout(onTestFinished);
  writeScript(join(root, 'bin/uname'), '[ "$1" = -s ] && echo Darwin || echo arm64');

  const run = runTools(root, 'kube-apiserver');
  expect(run.stderr).toContain('the embedded cluster needs Linux');
  expect(run.status).toBe(1);
});

test('tools.sh takes a server from sbin, with its companion from bin', ({ onTestFinished }) => {
  const root = checkout(onTestFinished);
  const [server, installer] = [join(root, 'sbin/mariadbd'), join(root, 'bin/mariadb-install-db')];
  writeScript(server, 'echo mariadbd Ver 11.4.5-MariaDB');
  writeScript(installer, 'exit 0');

  expect(runTools(root, 'mariadbd')).toMatchObject({ status: 0, stderr: '' });
  expect(readlinkSync(join(root, '.tools/bin/mariadbd'))).toBe(server);
  expect(readlinkSync(join(root, '.tools/bin/mariadb-install-db'))).toBe(installer);
});
