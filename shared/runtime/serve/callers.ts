// Who may call a function that has `ALLOWED_CALLERS`. The function verifies the caller's token
// itself, with the cluster's public keys (issuer.ts), so a call costs no request to the API server.
// target.ts loads this file only when a token is demanded.
import { errors, jwtVerify } from 'jose';
import type { Kube } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { TOKEN_AUDIENCE } from '../../protocol/token.ts';
import type { Rejection } from './cloudevent.ts';
import { type Issuer, IssuerCache, KeysUnavailable } from './issuer.ts';

/** Those with which Kubernetes signs. */
const ALGORITHMS = ['RS256', 'ES256', 'ES384', 'ES512'];
/** How far the clocks of this node and of the API server may differ. */
const CLOCK_TOLERANCE_SECONDS = 60;

const noToken: Rejection = {
  status: 401,
  error:
    'this function demands a token, and the request has none: the bridge needs TOKEN_FILE, and replay needs --token-file',
};

/** What is wrong with a token, by the claim that fails. */
const claimFaults: Record<string, string> = {
  aud: `its audience is not ${TOKEN_AUDIENCE}`,
  iss: "its issuer is not this cluster's",
  nbf: "it is not valid yet; check this node's clock",
};

/** Admits the service accounts of a list, and nobody else. */
export class CallerCheck {
  readonly #allowed: string[];
  readonly #issuer: IssuerCache;
  readonly #now: () => Date;

  constructor(allowed: string[], kube: Kube, now: () => Date) {
    this.#allowed = allowed;
    this.#issuer = new IssuerCache(kube, now);
    this.#now = now;
  }

  /** Why a request with this `Authorization` header is refused, if it is. */
  async refusalOf(authorization = ''): Promise<Rejection | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) {
      return noToken;
    }
    try {
      const subject = await this.#subjectOf(token);
      if (this.#allowed.includes(subject)) {
        return undefined;
      }
      return {
        status: 403,
        error: `the token is that of ${subject}, which ALLOWED_CALLERS does not list`,
      };
    } catch (error) {
      return error instanceof KeysUnavailable
        ? { status: 503, error: error.message }
        : { status: 401, error: `the token is refused: ${faultOf(error)}` };
    }
  }

  async #subjectOf(token: string): Promise<string> {
    try {
      return await this.#verify(token, await this.#issuer.known());
    } catch (error) {
      if (!mayBeNewerThanKeys(error)) {
        throw error;
      }
      return this.#verify(token, await this.#issuer.latest());
    }
  }

  async #verify(token: string, { name, keys }: Issuer): Promise<string> {
    const { payload } = await jwtVerify(token, keys, {
      algorithms: ALGORITHMS,
      issuer: name,
      audience: TOKEN_AUDIENCE,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
      currentDate: this.#now(),
    });
    return String(payload.sub);
  }
}

/** Whether the cluster may have changed its key or its issuer since they were read. */
function mayBeNewerThanKeys(error: unknown): boolean {
  const otherIssuer = error instanceof errors.JWTClaimValidationFailed && error.claim === 'iss';
  return otherIssuer || error instanceof errors.JWKSNoMatchingKey;
}

function faultOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) {
    return 'it has expired';
  }
  if (error instanceof errors.JWTClaimValidationFailed) {
    return claimFaults[error.claim] ?? error.message;
  }
  const isUnsigned =
    error instanceof errors.JWKSNoMatchingKey ||
    error instanceof errors.JWSSignatureVerificationFailed;
  return isUnsigned
    ? 'no key of this cluster has signed it'
    : `it is no service-account token (${messageOf(error)})`;
}
