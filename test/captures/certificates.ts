import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The paths of the PEM files that one side of a TLS connection needs. */
export interface Certificates {
  ca: string;
  cert: string;
  key: string;
}

/** Makes a CA, and certificates of it for a server with these names and for its client. */
export async function writeCertificates(
  folder: string,
  serverName: string,
  serverAddress?: string,
): Promise<{ server: Certificates; client: Certificates }> {
  // Loaded late: servers without TLS do not pay for it.
  const { generate } = await import('selfsigned');
  const common = { keyType: 'ec', algorithm: 'sha256' } as const;
  const write = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const authority = await generate([{ name: 'commonName', value: 'captures' }], {
    ...common,
    extensions: [{ name: 'basicConstraints', cA: true }],
  });
  const ca = write('ca.crt', authority.cert);

  const issue = async (name: string, ip?: string): Promise<Certificates> => {
    const addresses = ip ? [{ type: 7, ip } as const] : [];
    const pair = await generate([{ name: 'commonName', value: name }], {
      ...common,
      ca: { key: authority.private, cert: authority.cert },
      extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: name }, ...addresses] }],
    });
    return { ca, cert: write(`${name}.crt`, pair.cert), key: write(`${name}.key`, pair.private) };
  };
  return { server: await issue(serverName, serverAddress), client: await issue('client') };
}
