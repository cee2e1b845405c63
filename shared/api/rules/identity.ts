import { agent, both, celMatches, neutron, rule } from './rule.ts';

/** No new resource may name an earlier release. */
export const OLDEST_RELEASE = '2026.1';

/** The longest name of a new Neutron. */
export const MAX_NEUTRON_NAME = 40;

/** What the name of a Service looks like. */
export const SERVICE_NAME = /^[a-z]([-a-z0-9]*[a-z0-9])?$/;

const release = both('spec.openStackRelease', (spec) => spec.openStackRelease);
const releaseKept = 'oldObject != null && oldObject.spec.?openStackRelease.orValue("") == self';

/** Rules on what a resource is called, what it runs and where. */
export const identityRules = [
  rule({
    id: 'neutron-name-length',
    layer: 'policy',
    on: [neutron('metadata.name', () => undefined)],
    cel: `oldObject != null || size(self) <= ${MAX_NEUTRON_NAME}`,
    message: `use at most ${MAX_NEUTRON_NAME} characters, so that the name of the sync CronJob fits Kubernetes' limit`,
  }),
  rule({
    id: 'neutron-name-form',
    layer: 'policy',
    on: [neutron('metadata.name', () => undefined)],
    cel: `oldObject != null || ${celMatches('self', SERVICE_NAME)}`,
    message: "start with a letter and use no dot, because the API's Service gets this name",
  }),
  rule({
    id: 'agent-name-length',
    layer: 'policy',
    on: [agent('metadata.name', () => undefined)],
    cel: 'oldObject != null || size(self) <= 63',
    message: 'use at most 63 characters, because the name becomes a label value',
  }),
  rule({
    id: 'release-floor',
    layer: 'policy',
    on: release,
    cel: `self >= '${OLDEST_RELEASE}' || (${releaseKept})`,
    message: `use ${OLDEST_RELEASE} or later`,
  }),
  rule({
    id: 'release-below-floor-kept',
    layer: 'warning',
    on: release,
    cel: `self >= '${OLDEST_RELEASE}' || !(${releaseKept})`,
    message: `this release is no longer supported; upgrade to ${OLDEST_RELEASE} or later`,
  }),
  rule({
    id: 'image-version',
    layer: 'crd',
    on: [
      ...both('spec.image', (spec) => spec.image),
      neutron('spec.ovnAudit.image', (spec) => spec.ovnAudit?.image),
    ],
    cel: 'has(self.tag) || has(self.digest)',
    check: ({ tag, digest }) => tag !== undefined || digest !== undefined,
    message: 'set tag or digest',
  }),
  rule({
    id: 'target-cluster-immutable',
    layer: 'crd',
    on: both('spec', (spec) => spec),
    cel: `self.?targetClusterRef.?name.hasValue() == oldSelf.?targetClusterRef.?name.hasValue() &&
      (!self.?targetClusterRef.?name.hasValue() || self.targetClusterRef.name == oldSelf.targetClusterRef.name)`,
    message: 'targetClusterRef is immutable; to move to another cluster, create a new resource',
  }),
  rule({
    id: 'chassis-immutable',
    layer: 'crd',
    on: [agent('spec.chassisRef.name', (spec) => spec.chassisRef.name)],
    cel: 'self == oldSelf',
    message: 'chassisRef.name is immutable; create another agent for the other chassis',
  }),
];
