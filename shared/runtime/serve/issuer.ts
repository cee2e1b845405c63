// The name and the public keys under which the cluster issues service-account tokens. The API
// server shows both to every service account. They are read from it, and not from the issuer's own
// URL, which may be outside the cluster or not exist.
import { createLocalJWKSet, type JWTVerifyGetKey } from 'jose';
import * as z from 'zod';
import type { Kube } from '../../kube/client.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { describeIssues } from '../settings.ts';

/** A key that the cluster has withdrawn is trusted for at most this long. */
export const KEYS_MAX_AGE_MS = 600_000;
/** Whatever callers send, the API server is asked no more often than this. */
export const KEYS_COOLDOWN_MS = 5000;

/** The API server answers 406 to a request for the keys as plain JSON. */
const headers = { accept: 'application/json, application/jwk-set+json' };

const discovery = z.object({ issuer: z.string().min(1) });
const keySet = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).min(1) });

/** Who signs the cluster's tokens. */
export interface Issuer {
  name: string;
  keys: JWTVerifyGetKey;
}

/** No token can be judged, a good one included. */
export class KeysUnavailable extends Error {
  constructor(cause: unknown) {
    super(`cannot verify the token without the cluster's public keys: ${explained(cause)}`, {
      cause,
    });
  }
}

function explained(error: unknown): string {
  if (hasCode(error, 404)) {
    return 'the API server publishes none, because its --service-account-issuer is no https URL';
  }
  if (hasCode(error, 403)) {
    return `${error.message}; bind the ClusterRole system:service-account-issuer-discovery to this account`;
  }
  return error instanceof z.ZodError ? describeIssues(error) : messageOf(error);
}

/** Remembers the issuer between calls. Calls that come together share one reading. */
export class IssuerCache {
  readonly #kube: Kube;
  readonly #now: () => Date;
  #lastSuccess: { at: number; issuer: Issuer } | undefined;
  #lastTry: { at: number; issuer: Promise<Issuer> } | undefined;

  constructor(kube: Kube, now: () => Date) {
    this.#kube = kube;
    this.#now = now;
  }

  /** The issuer as it was last read, unless that is too long ago. */
  async known(): Promise<Issuer> {
    const last = this.#lastSuccess;
    return last && this.#isWithin(KEYS_MAX_AGE_MS, last.at) ? last.issuer : this.latest();
  }

  /** The issuer as it is now. Within the cooldown, the last try's result, or its failure. */
  latest(): Promise<Issuer> {
    if (!this.#lastTry || !this.#isWithin(KEYS_COOLDOWN_MS, this.#lastTry.at)) {
      const at = this.#now().getTime();
      this.#lastTry = { at, issuer: this.#read(at) };
    }
    return this.#lastTry.issuer;
  }

  /** A clock that was set back makes nothing last longer. */
  #isWithin(ms: number, since: number): boolean {
    return Math.abs(this.#now().getTime() - since) < ms;
  }

  async #read(at: number): Promise<Issuer> {
    const get = (path: string): Promise<unknown> =>
      this.#kube.json({ method: 'GET', path, headers });
    try {
      // One after the other, so that a cold start opens only the connection that it needs anyway.
      const name = discovery.parse(await get('/.well-known/openid-configuration')).issuer;
      const keys = createLocalJWKSet(keySet.parse(await get('/openid/v1/jwks')));
      this.#lastSuccess = { at, issuer: { name, keys } };
      return { name, keys };
    } catch (error) {
      throw new KeysUnavailable(error);
    }
  }
}
