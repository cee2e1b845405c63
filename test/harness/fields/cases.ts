import { expect } from 'vitest';
import { selectorLabels } from '#shared/api/names.ts';
import { REPOSITORY } from '../index.ts';
import { neutronAdditions } from './user-config.ts';
import { type Case, inARow, including, type Step } from './walk.ts';
import {
  account,
  behavior,
  brokerOverTls,
  caVolume,
  digest,
  egress,
  ingress,
  logging,
  parentRef,
  peer,
  pick,
  placement,
  resources,
  tcp,
  vertical,
} from './values.ts';

const API = 'Deployment/neutron';
const WORKERS = ['neutron-periodic-workers', 'neutron-ovn-maintenance-worker'];
const API_POD = `${API} template spec`;
const JOB_POD = 'Job/neutron-db-sync';
const CRON = 'CronJob/neutron-ovn-db-sync';
const CRON_POD = `${CRON} jobTemplate spec template spec`;
const AUDIT = 'CronJob/neutron-ovn-audit';
const AUDIT_DIGEST = `sha256:${'a'.repeat(64)}`;
const AUTH = 'files neutron.conf keystone_authtoken';
const URL = 'Secret/neutron-db-connection connection';

/** One Deployment block, shown by each of these Deployments. */
function deploymentCase(
  wrap: (deployment: object) => object,
  names: string[],
  offset: number,
): Case {
  const strategy = (n: 1 | 2): object =>
    pick<object>(
      n,
      { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2, maxUnavailable: 1 } },
      { type: 'Recreate' },
    );
  const matchLabels = selectorLabels({ kind: 'Neutron', name: 'neutron' }, 'api');
  const rule = {
    maxSkew: 2,
    topologyKey: 'rack',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels },
  };
  // The workers take only the empty list.
  const spread = (n: 1 | 2): object[] | undefined =>
    pick(n, [], names.length === 1 ? [rule] : undefined);
  return {
    spec: (n) =>
      wrap({
        replicas: pick(n, 2, 1),
        resources: resources(offset + n),
        terminationGracePeriodSeconds: 60 + offset + n,
        preStopSleepSeconds: offset + n,
        strategy: strategy(n),
        topologySpreadConstraints: spread(n),
        ...placement(n, offset + n),
        verticalAutoscaling: vertical(n, offset + n, '', '').block,
      }),
    shows: (n) =>
      Object.fromEntries(
        names.flatMap((name) => {
          const pod = `Deployment/${name} template spec`;
          // Without constraints of the user's, our own term follows theirs.
          const placed = placement(n, offset + n, spread(n) ? [] : [{ weight: 100 }]);
          return Object.entries({
            [`Deployment/${name}`]: { replicas: pick(n, 2, 1), strategy: strategy(n) },
            [pod]: { terminationGracePeriodSeconds: 60 + offset + n, ...placed },
            [`${pod} containers 0 resources`]: resources(offset + n),
            [`${pod} containers 0 lifecycle preStop exec command 2`]: expect.stringContaining(
              `sleep ${offset + n}`,
            ),
            [`${pod} topologySpreadConstraints 0 topologyKey`]: pick(
              n,
              undefined,
              names.length === 1 ? 'rack' : 'topology.kubernetes.io/zone',
            ),
            [`VerticalPodAutoscaler/${name}`]: vertical(n, offset + n, 'Deployment', name).shown,
          });
        }),
      ),
  };
}

const pods: Case[] = [
  deploymentCase((deployment) => ({ deployment }), ['neutron'], 0),
  deploymentCase((deployment) => ({ workers: { deployment } }), WORKERS, 10),
  {
    spec: (n) => ({ jobs: { resources: resources(20 + n), ...placement(n, 20 + n) } }),
    shows: (n) => {
      const pod = { ...placement(n, 20 + n), containers: [{ resources: resources(20 + n) }] };
      return { [JOB_POD]: pod, [CRON_POD]: pod };
    },
  },
  {
    spec: (n) => ({
      ovnDBSync: {
        schedule: `${n} 0 29 2 *`,
        syncMode: pick(n, 'log', 'repair'),
        suspend: n === 2,
      },
    }),
    shows: (n) => ({
      [CRON]: { schedule: `${n} 0 29 2 *`, suspend: n === 2 },
      [`${CRON_POD} containers 0 command`]: inARow(
        '--ovn-neutron_sync_mode',
        pick(n, 'log', 'repair'),
      ),
    }),
  },
  {
    spec: (n) => ({
      ovnAudit: {
        schedule: `${n} 1 29 2 *`,
        suspend: n === 2,
        settleSeconds: 10 + n,
        image: {
          repository: `mirror-${n}.example.test/functions`,
          ...pick<object>(
            n,
            { tag: 'one', pullPolicy: 'Never' },
            { digest: AUDIT_DIGEST, pullPolicy: 'Always' },
          ),
        },
      },
    }),
    shows: (n) => ({
      [AUDIT]: { schedule: `${n} 1 29 2 *`, suspend: n === 2 },
      [`${AUDIT} jobTemplate spec template spec containers 0`]: {
        command: inARow('--settle', 10 + n),
        image: `mirror-${n}.example.test/functions${pick(n, ':one', `@${AUDIT_DIGEST}`)}`,
        imagePullPolicy: pick(n, 'Never', 'Always'),
      },
    }),
  },
  {
    spec: (n) => ({ apiServer: { uwsgi: { processes: 2 + n, threads: 4 + n, harakiri: 10 + n } } }),
    shows: (n) => ({
      [`${API_POD} containers 0 command`]: inARow('--processes', 2 + n, '--threads', 4 + n),
    }),
  },
  {
    spec: (n) => ({
      apiServer: { uwsgi: pick<object>(n, { httpKeepAliveTimeout: 7 }, { httpKeepAlive: false }) },
    }),
    shows: (n) => ({
      [`${API_POD} containers 0 command`]: pick(
        n,
        expect.arrayContaining(['--http-keepalive=7', '--harakiri', '11']),
        expect.not.arrayContaining(['--http-keepalive']),
      ),
      // The second value goes with dynamic credentials, under which the User is left alone.
      'User/neutron maxUserConnections': 4 * 3 * (5 + 4) + 10 * 4 + 2,
    }),
  },
  {
    spec: (n) => ({
      podDisruptionBudget: pick<object>(n, { minAvailable: '50%' }, { maxUnavailable: '100%' }),
    }),
    shows: (n) => ({
      'PodDisruptionBudget/neutron minAvailable': pick(n, '50%', undefined),
      'PodDisruptionBudget/neutron maxUnavailable': pick(n, undefined, '100%'),
    }),
  },
  {
    spec: (n) => ({
      image: {
        repository: `registry.test/n${n}`,
        tag: `2026.1-${n}`,
        pullPolicy: pick(n, 'Never', 'IfNotPresent'),
      },
    }),
    shows: (n) => {
      const container = {
        image: `registry.test/n${n}:2026.1-${n}`,
        imagePullPolicy: pick(n, 'Never', 'IfNotPresent'),
      };
      return Object.fromEntries(
        [API_POD, JOB_POD, CRON_POD].map((pod) => [`${pod} containers 0`, container]),
      );
    },
  },
  {
    spec: (n) => ({
      database: {
        credentialsMode: pick(n, 'Static', 'Dynamic'),
        secretRef: { name: `input-${n}` },
      },
    }),
    shows: (n) => ({
      [URL]: expect.stringContaining(pick(n, '//neutron:pass-1@', '//user-2:pass-2@')),
    }),
  },
  {
    spec: (n) => ({ database: { deletionPolicy: pick(n, 'Retain', 'Delete') } }),
    shows: (n) => ({ 'Database/neutron cleanupPolicy': pick(n, 'Skip', undefined) }),
  },
  {
    spec: (n) => ({ cache: { clusterRef: { name: `cache-${n}` } } }),
    shows: (n) => ({ [`${AUTH} memcached_servers`]: `cache-${n}:11211` }),
  },
  {
    spec: (n) => ({ messaging: { secretRef: null, clusterRef: { name: `rabbit-${n}` } } }),
    shows: (n) => ({
      'Secret/neutron-transport-url': {
        transport_url: `rabbit://user-${n}:pass-${n}@rabbit-${n}:${5680 + n}/`,
      },
    }),
  },
];

const services: Case[] = [
  {
    spec: (n) => ({ image: { digest: digest(n) } }),
    shows: (n) => ({
      [`${API_POD} containers 0`]: {
        image: `${REPOSITORY}@${digest(n)}`,
        imagePullPolicy: 'IfNotPresent',
      },
    }),
  },
  {
    spec: (n) => {
      const secret = { name: `input-${n}` };
      const tls = {
        mode: pick(n, 'require', 'verify-full'),
        caBundleSecretRef: secret,
        clientCertSecretRef: secret,
      };
      return {
        database: {
          clusterRef: null,
          host: `sql-${n}`,
          port: 3310 + n,
          database: `schema${n}`,
          tls,
        },
      };
    },
    shows: (n) => {
      const sources = [['ca.crt'], ['tls.crt', 'tls.key']].map((keys) => ({
        secret: { name: `input-${n}`, items: keys.map((key) => ({ key, path: key })) },
      }));
      const volumes = including({ name: 'db-tls', projected: { defaultMode: 0o400, sources } });
      return {
        [URL]:
          `mysql+pymysql://neutron:database-password@sql-${n}:${3310 + n}/schema${n}?charset=utf8` +
          pick(n, '', '&ssl_ca=/etc/neutron-db-tls/ca.crt') +
          '&ssl_cert=/etc/neutron-db-tls/tls.crt&ssl_key=/etc/neutron-db-tls/tls.key' +
          pick(n, '', '&ssl_check_hostname=true'),
        [API_POD]: { volumes },
        [JOB_POD]: { volumes },
      };
    },
  },
  {
    spec: (n) => ({ cache: { clusterRef: null, servers: [`a:${11220 + n}`, 'b'] } }),
    shows: (n) => ({ [`${AUTH} memcached_servers`]: `a:${11220 + n},b` }),
  },
  {
    spec: (n) => ({ messaging: brokerOverTls(n) }),
    shows: (n) => ({
      'Secret/neutron-transport-url transport_url': `rabbit://u:p@broker-${n}:${5660 + n}/`,
      'files neutron.conf oslo_messaging_rabbit': {
        ssl: 'true',
        ssl_ca_file: '/etc/rabbitmq-ca/ca.crt',
      },
      [`${API_POD} volumes`]: including(caVolume('rabbitmq-ca', n)),
    }),
  },
  {
    spec: (n) => ({
      keystoneEndpoint: `https://keystone:${5010 + n}/v3`,
      keystonePublicEndpoint: `https://public-${n}/v3`,
      region: `region-${n}`,
      serviceUser: account(n, 'own').block,
      nova: { region: `nova-${n}`, serviceUser: account(3 - n, 'nova').block },
    }),
    shows: (n) => {
      const auth = { auth_url: `https://keystone:${5010 + n}/v3` };
      const own = { www_authenticate_uri: `https://public-${n}/v3`, region_name: `region-${n}` };
      return {
        [AUTH]: { ...auth, ...own, ...account(n, 'own').shown },
        'files neutron.conf nova': {
          ...auth,
          region_name: `nova-${n}`,
          ...account(3 - n, 'nova').shown,
        },
        'files neutron.conf DEFAULT notify_nova_on_port_status_changes': 'true',
        'Secret/neutron-oslo-secrets': { password: `value-${n}`, nova_password: `value-${3 - n}` },
        [`${API_POD} containers 0 env`]: including({ name: 'OS_NOVA__PASSWORD' }),
      };
    },
  },
  {
    spec: (n) => ({ logging: logging(n, '').block }),
    shows: (n) => logging(n, 'neutron.conf').shown,
  },
  {
    spec: (n) => ({
      extraConfig: { quotas: { quota_port: `${n}` }, ovn: { dns_servers: `192.0.2.${n}` } },
    }),
    shows: (n) => ({
      'files neutron.conf quotas quota_port': `${n}`,
      'files ml2_conf.ini ovn dns_servers': `192.0.2.${n}`,
    }),
  },
  {
    spec: (n) => {
      const targets = { targetCPUUtilization: 50 + n, targetMemoryUtilization: 60 + n };
      return {
        autoscaling: { minReplicas: n, maxReplicas: 4 + n, ...targets, behavior: behavior(n) },
      };
    },
    shows: (n) => ({
      'HorizontalPodAutoscaler/neutron': {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'neutron' },
        minReplicas: n,
        maxReplicas: 4 + n,
        metrics: Object.entries({ cpu: 50 + n, memory: 60 + n }).map(
          ([name, averageUtilization]) => ({
            resource: { name, target: { type: 'Utilization', averageUtilization } },
          }),
        ),
        behavior: behavior(n),
      },
    }),
  },
  {
    spec: (n) => ({
      gateway: {
        hostname: `n${n}.example.test`,
        parentRef: parentRef(n),
        path: `v${n}`,
        timeoutSeconds: 70 + n,
        annotations: { [`example.test/${n}`]: 'x' },
      },
    }),
    shows: (n) => ({
      'HTTPRoute/neutron': {
        hostnames: [`n${n}.example.test`],
        parentRefs: [parentRef(n)],
        rules: [
          {
            matches: [{ path: { type: 'PathPrefix', value: `/v${n}` } }],
            timeouts: { request: `${70 + n}s` },
            backendRefs: [{ name: 'neutron', port: 9696 }],
          },
        ],
      },
      [`HTTPRoute/neutron annotations example.test/${n}`]: 'x',
      [`HTTPRoute/neutron annotations example.test/${3 - n}`]: undefined,
    }),
  },
  {
    spec: (n) => ({ networkPolicy: { ingress: ingress(n), additionalEgress: [egress(n)] } }),
    shows: (n) => ({
      'NetworkPolicy/neutron ingress': [
        { ...tcp(9696), from: [...ingress(n), peer(`edge-${n}`), peer('neutron-system')] },
      ],
      'NetworkPolicy/neutron egress': [
        { ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })) },
        ...[[3310 + n], [5010 + n], [11220 + n, 11211], [6641, 6642], [5660 + n], [8774]].map(
          (ports) => tcp(...ports),
        ),
        egress(n),
      ],
    }),
  },
];

const central = (centrals: string): Case => ({
  spec: (n) => ({
    ovn: { centralRef: { name: `central-${n}`, namespace: pick(n, undefined, centrals) } },
  }),
  shows: (n) => ({
    'files ml2_conf.ini ovn ovn_nb_connection': expect.stringContaining(
      `ssl:central-${n}-nb.${pick(n, '', centrals)}`,
    ),
    'Secret/neutron-ovn-client tls.crt': `simulated tls.crt of central-${n}`,
  }),
});

const waits: Case[] = [
  {
    spec: (n) => ({
      secretStoreRef: { name: `store-${n}`, kind: pick(n, 'ClusterSecretStore', 'SecretStore') },
    }),
    shows: (n) => ({
      'SecretsReady message': `${pick(n, 'ClusterSecretStore', 'SecretStore')} "store-${n}" does not exist`,
    }),
  },
  {
    spec: (n) => ({ database: { clusterRef: { name: `mariadb-${n}` } } }),
    shows: (n) => ({ 'DatabaseReady message': `MariaDB "mariadb-${n}" is absent or not Ready` }),
  },
];

/**
 * Every field of a Neutron that can be taken back. `centrals` is a second namespace with the
 * OVNCentral `central-2`.
 */
export const neutronSteps = (centrals: string): Step[] => [
  { name: 'the pods, the Jobs and the managed services', cases: pods },
  {
    name: 'the brownfield services, the config and the ways in',
    cases: [...services, central(centrals)],
  },
  { name: 'what the user adds', cases: neutronAdditions },
  { name: 'what has to exist first', cases: waits, blocks: true },
  {
    name: 'apiCheck',
    cases: [
      {
        spec: (n) => ({ apiCheck: { intervalSeconds: 10 * n } }),
        shows: (n) => ({
          'Deployment/neutron-api-check template spec containers 0 readinessProbe periodSeconds':
            10 * n,
        }),
      },
    ],
  },
  {
    name: 'stopped',
    blocks: true,
    cases: [
      {
        spec: (n) => ({ stopped: n === 1 }),
        shows: (n) => ({
          'DatabaseReady reason': pick(n, 'Stopped', 'DatabaseSynced'),
          [`${API} replicas`]: n - 1,
        }),
      },
    ],
  },
  {
    name: 'suspend',
    blocks: true,
    cases: [
      {
        spec: (n) => ({ suspend: n === 1, deployment: { replicas: 2 } }),
        shows: (n) => ({ 'Suspended status': pick(n, 'True', undefined), [`${API} replicas`]: n }),
      },
    ],
  },
];
