import type { Reasons } from './reasons.ts';

/** The conditions about the metadata agent. */
export const agentReasons = {
  ChassisReady: {
    ChassisResolved: [
      'True',
      'The OVNChassis and its OVNCentral have published what the agent needs.',
    ],
    ChassisNotFound: ['False', 'The OVNChassis is absent.'],
    ChassisReadError: ['False', 'It cannot be read.', 'failed read'],
    ChassisOnAnotherCluster: [
      'False',
      'The agent and the chassis name different clusters.',
      'stalls',
    ],
    CentralNotFound: ['False', "The chassis's OVNCentral is absent."],
    CentralReadError: ['False', 'It cannot be read.', 'failed read'],
    CentralNotExternallyReachable: [
      'False',
      'The central is on another cluster and does not expose its Southbound.',
      'stalls',
    ],
    CentralNotReady: ['False', 'The central has published no Southbound address.'],
    ChassisNotReady: ['False', 'The client Secret is not published, or not there.'],
  },
  DaemonSetReady: {
    DaemonSetReady: ['True', 'Every scheduled pod is up to date and ready.'],
    DaemonSetProgressing: ['False', 'A pod is not up to date or not ready yet.'],
    RolloutFailed: [
      'False',
      'A pod crashes or cannot start. The message names it and its node.',
      'stalls',
    ],
    DaemonSetError: ['False', 'The DaemonSet cannot be applied.'],
  },
} as const satisfies Record<string, Reasons>;
