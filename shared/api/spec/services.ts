import * as z from 'zod';
import { clusterRef, secretKeyRef, secretName, unusedReplicas, type SecretRef } from './common.ts';
import { choiceOr, textOr, unstored } from './fields.ts';

/** A Secret whose keys have fixed names. */
const wholeSecretRef = z.object({
  name: secretName,
  key: z
    .string()
    .optional()
    .describe("Accepted for compatibility, and unused: this Secret's keys have fixed names."),
});

const databaseTls = z.lazy(() =>
  z.object({
    mode: unstored(
      choiceOr(['disabled', 'prefer', 'require', 'verify-ca', 'verify-full'], 'disabled'),
      "prefer and require encrypt, verify-ca also checks the server's certificate, and verify-full its name too.",
    ),
    caBundleSecretRef: wholeSecretRef.describe(
      "A Secret whose ca.crt is the CA of the server's certificate.",
    ),
    clientCertSecretRef: wholeSecretRef.describe("A Secret with the client's tls.crt and tls.key."),
  }),
);

/** Neutron's SQL database. */
export const database = z.object({
  clusterRef: clusterRef
    .optional()
    .describe(
      'A MariaDB in which the operator creates the schema, the user and its grant. Set this or host.',
    ),
  host: z
    .string()
    .regex(/^[a-zA-Z0-9._:-]+$/)
    .optional()
    .describe(
      'A server that you run, on which the schema and the user exist. Set this or clusterRef.',
    ),
  port: unstored(z.int32().min(1).max(65535).default(3306), "The server's port."),
  database: z
    .string()
    .max(64)
    .regex(/^[A-Za-z0-9_]+$/)
    .describe("The schema's name."),
  secretRef: wholeSecretRef.describe(
    'A Secret with the keys username and password. With clusterRef and Static credentials, the SQL user has the name of the Neutron, and the value of username is not used.',
  ),
  credentialsMode: unstored(
    z.enum(['Static', 'Dynamic']).default('Static'),
    'With Dynamic, a secrets engine issues the user, so the operator creates none. Dynamic needs clusterRef.',
  ),
  deletionPolicy: z
    .enum(['Delete', 'Retain'])
    .optional()
    .describe(
      'Whether deleting the Neutron drops the schema in clusterRef, or keeps it. Unset means Delete.',
    ),
  tls: databaseTls.optional().describe('Connects to the database over TLS.'),
  replicas: unusedReplicas,
  storageSize: z
    .string()
    .regex(/^[0-9]+(Mi|Gi|Ti)$/)
    .optional()
    .describe('Accepted for compatibility, and unused.'),
});
export type Database = z.output<typeof database>;

/** The cache of validated Keystone tokens. */
export const cache = z.object({
  clusterRef: clusterRef.optional().describe('A Memcached to connect to. Set this or servers.'),
  servers: z
    .array(z.string())
    .optional()
    .describe('Memcached servers that you run, as host:port. Set this or clusterRef.'),
  backend: textOr('dogpile.cache.pymemcache').describe('Accepted for compatibility, and unused.'),
  replicas: unusedReplicas,
});
export type Cache = z.output<typeof cache>;

/** A Keystone user and the project that it signs in to. */
export type Account = {
  username: string;
  projectName: string;
  userDomainName: string;
  projectDomainName: string;
  secretRef: SecretRef;
};

/** A Keystone account, with a default for the user's name. */
export function account(defaultUsername: string): z.ZodType<Account> {
  return z.object({
    username: textOr(defaultUsername).describe("The Keystone user's name."),
    projectName: textOr('service').describe('The project that the user signs in to.'),
    userDomainName: textOr('Default').describe("The user's domain."),
    projectDomainName: textOr('Default').describe("The project's domain."),
    secretRef: secretKeyRef('password').describe("The user's password."),
  });
}
