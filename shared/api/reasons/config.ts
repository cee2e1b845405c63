import type { Reasons } from './reasons.ts';

/** The conditions about the credentials and the config. */
export const configReasons = {
  SecretsReady: {
    SecretsAvailable: ['True', 'All credentials are there, and the config is rendered.'],
    ClusterSecretStoreUnsupported: [
      'False',
      'The operator is limited to namespaces and cannot read a cluster store.',
      'stalls',
    ],
    SecretStoreNotReady: ['False', 'The secret store is absent or not Ready.'],
    WaitingForDBCredentials: ['False', 'A database Secret, or a key of it, is absent.'],
    WaitingForServiceUserCredentials: ['False', "The service user's Secret or key is absent."],
    WaitingForNovaNotifierCredentials: ['False', "The Nova notifier's Secret or key is absent."],
    WaitingForMessagingCredentials: [
      'False',
      'The broker, its Secret or a value is absent, or the URL is unusable.',
    ],
    WaitingForNovaSharedSecret: [
      'False',
      "Agent: the metadata shared secret's Secret or key is absent.",
    ],
    WaitingForNovaMetadataCA: ['False', "Agent: the Nova metadata CA's Secret or key is absent."],
    DatabasePasswordUnusable: [
      'False',
      "A managed user's password holds a single quote or a backslash.",
      'stalls',
    ],
    WaitingForCABundle: ['False', 'The Secret or key of `caBundleSecretRef` is absent.'],
    WaitingForConfigSecret: ['False', 'A Secret or key of `extraConfigSecretRefs` is absent.'],
    ConfigError: [
      'False',
      '`extraConfig` cannot be rendered, a Secret holds no usable INI text, or the ConfigMap cannot be written.',
      'stalls',
    ],
  },
  OVNEndpointsReady: {
    OVNEndpointsResolved: ['True', 'Both addresses are known, and the client Secret is copied.'],
    OVNCentralNotFound: ['False', 'The OVNCentral is absent.'],
    OVNCentralReadError: ['False', 'The OVNCentral cannot be read.', 'failed read'],
    OVNEndpointsPending: [
      'False',
      'The OVNCentral has not published both addresses and its client Secret.',
    ],
    OVNEndpointsNotServed: [
      'False',
      'The addresses have changed. The pods keep the old ones until a migration Job has succeeded with the new config.',
    ],
    OVNClientSecretPending: ['False', 'The client Secret is absent.'],
    OVNClientSecretIncomplete: ['False', 'A key of the client Secret is empty.'],
    OVNClientSecretReadError: ['False', 'The client Secret cannot be read.', 'failed read'],
    OVNClientSecretMirrorFailed: ['False', 'Its copy cannot be written.'],
  },
  ConfigCurrent: {
    AddressNotServed: [
      'False',
      'The cache or the database has a new address, and the pods still use the old one. The condition is absent otherwise.',
    ],
  },
  ExtraConfigHealthy: {
    NoOwnedKeysOverridden: ['True', '`spec.extraConfig` overrides no key that the operator owns.'],
    OwnedKeysOverridden: [
      'False',
      '`spec.extraConfig` overrides such a key, and your value is in effect.',
    ],
    FileNotMounted: [
      'False',
      'An option names a file below `/etc/neutron`, and nothing mounts it; or a volume lacks its Secret or ConfigMap.',
    ],
  },
} as const satisfies Record<string, Reasons>;
