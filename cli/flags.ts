import { Option } from 'commander';

/** The flags that every command takes, before or after its name. Read them with `command.optsWithGlobals()`. */
export interface ClusterFlags {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

/** Unset prints for people. */
export interface OutputFlags {
  output?: 'json' | 'yaml';
}

/** The flag `-o`. */
export function outputOption(): Option {
  return new Option('-o, --output <format>', 'print data in place of text').choices(['json', 'yaml']);
}

/** The end of a command's help: each example is what it does, and its arguments. */
export function examples(...entries: [purpose: string, args: string][]): string {
  return `\nExamples:${entries.map(([purpose, args]) => `\n  # ${purpose}\n  kubectl neutron ${args}`).join('\n')}`;
}
