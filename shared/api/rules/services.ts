import { agent, both, celMatches, exactlyOne, lineBreak, neutron, rule, within } from './rule.ts';
import { celIsSchedule, isSchedule } from './schedule.ts';

const database = [neutron('spec.database', (spec) => spec.database)];
const loggerLevels = both('spec.logging.perLoggerLevels', (spec) => spec.logging.perLoggerLevels);
const accounts = [
  neutron('spec.serviceUser', (spec) => spec.serviceUser),
  neutron('spec.nova.serviceUser', (spec) => spec.nova?.serviceUser),
];
const controlCharacter = /\p{Cc}/u;

function isHttpUrl(url: string): boolean {
  const hasHost = /^https?:\/\/[^/?# ]+([/?#]|$)/.test(url);
  return hasHost && !controlCharacter.test(url) && URL.canParse(url);
}

/** Rules on the services that Neutron connects to, and on text that ends up in a config file. */
export const serviceRules = [
  rule({
    id: 'database-source',
    layer: 'crd',
    on: database,
    cel: 'has(self.clusterRef) != has(self.host)',
    check: ({ clusterRef, host }) => exactlyOne(clusterRef, host),
    message: 'set exactly one of clusterRef and host',
  }),
  rule({
    id: 'dynamic-credentials',
    layer: 'crd',
    on: database,
    cel: "self.?credentialsMode.orValue('') != 'Dynamic' || has(self.clusterRef)",
    check: ({ credentialsMode, clusterRef }) =>
      credentialsMode !== 'Dynamic' || clusterRef !== undefined,
    message: 'credentialsMode Dynamic needs clusterRef; with host, use Static',
  }),
  rule({
    id: 'cache-source',
    layer: 'crd',
    on: [neutron('spec.cache', (spec) => spec.cache)],
    cel: 'has(self.clusterRef) != (has(self.servers) && size(self.servers) > 0)',
    check: ({ clusterRef, servers }) => exactlyOne(clusterRef, servers?.[0]),
    message: 'set exactly one of clusterRef and servers',
  }),
  rule({
    id: 'messaging-source',
    layer: 'crd',
    on: both('spec.messaging', (spec) => spec.messaging),
    cel: 'has(self.clusterRef) != has(self.secretRef)',
    check: ({ clusterRef, secretRef }) => exactlyOne(clusterRef, secretRef),
    message: 'set exactly one of clusterRef and secretRef',
  }),
  rule({
    id: 'policy-source',
    layer: 'crd',
    on: [neutron('spec.policyOverrides', (spec) => spec.policyOverrides)],
    cel: 'has(self.rules) != has(self.configMapRef)',
    check: ({ rules, configMapRef }) => exactlyOne(rules, configMapRef),
    message: 'set exactly one of rules and configMapRef',
  }),
  rule({
    id: 'keystone-url',
    layer: 'policy',
    on: [
      neutron('spec.keystoneEndpoint', (spec) => spec.keystoneEndpoint),
      neutron('spec.keystonePublicEndpoint', (spec) => spec.keystonePublicEndpoint),
    ],
    cel: `!${celMatches('self', controlCharacter)} &&
      isURL(self.split('#')[0]) && url(self.split('#')[0]).getHostname() != ''`,
    check: isHttpUrl,
    message: 'use an http or https URL with a host and no control characters',
  }),
  rule({
    id: 'single-line',
    layer: 'policy',
    on: [
      neutron('spec.region', (spec) => spec.region),
      neutron('spec.nova.region', (spec) => spec.nova?.region),
      ...within(accounts, 'username'),
      ...within(accounts, 'projectName'),
      ...within(accounts, 'userDomainName'),
      ...within(accounts, 'projectDomainName'),
      neutron('spec.cache.clusterRef.name', (spec) => spec.cache.clusterRef?.name),
      neutron('spec.ovn.centralRef.name', (spec) => spec.ovn.centralRef.name),
      neutron('spec.ovn.centralRef.namespace', (spec) => spec.ovn.centralRef.namespace),
      neutron('spec.gateway.hostname', (spec) => spec.gateway?.hostname),
      agent('spec.chassisRef.name', (spec) => spec.chassisRef.name),
      agent('spec.novaMetadata.host', (spec) => spec.novaMetadata?.host),
    ],
    cel: `!${celMatches('self', lineBreak)}`,
    check: (text) => !lineBreak.test(text),
    message: 'remove the line break',
  }),
  rule({
    id: 'single-line-entries',
    layer: 'policy',
    on: [
      neutron('spec.cache.servers', (spec) => spec.cache.servers),
      ...both('spec.logging.perLoggerLevels', (spec) =>
        Object.keys(spec.logging.perLoggerLevels ?? {}),
      ),
    ],
    cel: `self.all(name, !${celMatches('name', lineBreak)})`,
    check: (names) => !names.some((name) => lineBreak.test(name)),
    message: 'remove the line break from the name that has one',
  }),
  rule({
    id: 'logger-name',
    layer: 'crd',
    on: loggerLevels,
    cel: "!('' in self)",
    check: (levels) => !('' in levels),
    message: 'give each logger a name that is not empty',
  }),
  rule({
    id: 'ingress-not-empty',
    layer: 'crd',
    on: [neutron('spec.networkPolicy.ingress', (spec) => spec.networkPolicy?.ingress)],
    cel: 'size(self) > 0',
    check: (sources) => sources.length > 0,
    message: 'list at least one source, or remove networkPolicy',
  }),
  rule({
    id: 'sync-schedule',
    layer: 'policy',
    on: [
      neutron('spec.ovnDBSync.schedule', (spec) => spec.ovnDBSync?.schedule),
      neutron('spec.ovnAudit.schedule', (spec) => spec.ovnAudit?.schedule),
    ],
    cel: `self == '' || ${celIsSchedule}`,
    check: isSchedule,
    message:
      'use a cron expression of five fields, such as "0 * * * *", or a descriptor such as @daily or "@every 2h"',
  }),
  rule({
    id: 'nova-ca-needs-https',
    layer: 'crd',
    on: [agent('spec.novaMetadata', (spec) => spec.novaMetadata)],
    cel: "!has(self.caBundleSecretRef) || self.?protocol.orValue('') == 'https'",
    check: ({ caBundleSecretRef, protocol }) =>
      caBundleSecretRef === undefined || protocol === 'https',
    message: 'set protocol to https, or remove caBundleSecretRef',
  }),
];
