import { spawnSync } from 'node:child_process';

/** The checked-out commit, with `-dirty` after an edit. Undefined without Git or a repository. */
export function checkedOutCommit(root: string): string | undefined {
  const args = ['--git-dir=.git', 'describe', '--always', '--dirty', '--abbrev=12', '--exclude=*'];
  const { status, stdout } = spawnSync('git', args, { cwd: root, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
