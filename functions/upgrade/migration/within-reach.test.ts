import { expect, test } from 'vitest';
import { neutronSubject } from '../../../test/harness/subject.ts';
import { restoreStatus } from './restore.ts';

const neutron = neutronSubject({ ovn: { centralRef: { namespace: 'ovn' } } });

function restored(namespace, task = {}) {
  const kept = {
    installedRelease: '2026.1',
    serving: { image: 'neutron:2026.1', central: { name: 'central', namespace } },
    upgrade: { expandStarted: true, tasks: [{ name: 'backup', namespace, ...task }] },
  };
  const { serving, upgrade } = restoreStatus({ neutron, anyDeployments: [] }, kept).change;
  return { image: serving.image, central: serving.central?.namespace, tasks: upgrade.tasks.length };
}

test.each([neutron.namespace, 'ovn'])('a record may name %s, as the spec does', (namespace) => {
  expect(restored(namespace)).toEqual({ image: 'neutron:2026.1', central: namespace, tasks: 1 });
});

test('its OVNCentral and its open tasks in any other namespace are left out', () => {
  expect(restored('other')).toEqual({ image: 'neutron:2026.1', central: undefined, tasks: 0 });
});

test('a backup that is done stays on record, wherever it is', () => {
  expect(restored('other', { result: 'succeeded' }).tasks).toBe(1);
});
