// Time and changing keys. test/integration/caller-token.test.ts has a real API server's tokens.
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { beforeEach, expect, test } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { TOKEN_AUDIENCE } from '../../protocol/token.ts';
import { settingsFrom } from '../settings.ts';
import { CallerCheck } from './callers.ts';
import { KEYS_COOLDOWN_MS, KEYS_MAX_AGE_MS } from './issuer.ts';

const BRIDGE = 'system:serviceaccount:neutron-system:neutron-bridge';
const START = 1_800_000_000;

async function signingKey(kid, alg) {
  const { privateKey, publicKey } = await generateKeyPair(alg);
  return { kid, alg, privateKey, published: { ...(await exportJWK(publicKey)), kid, alg } };
}
const [first, second] = [await signingKey('first', 'ES256'), await signingKey('second', 'RS256')];

let cluster, check;
beforeEach(() => {
  cluster = { issuer: 'https://cluster.test', keys: [first], readings: 0, now: START * 1000 };
  const json = async ({ path }) => {
    const isFirstOfReading = !path.endsWith('jwks');
    cluster.readings += Number(isFirstOfReading);
    if (cluster.failure) {
      throw cluster.failure;
    }
    const keys = cluster.keys.map(({ published }) => published);
    return isFirstOfReading ? { issuer: cluster.issuer } : { keys };
  };
  check = new CallerCheck([BRIDGE], { json }, () => new Date(cluster.now));
});

const claimsWith = (changes) => ({
  iss: cluster.issuer,
  aud: [TOKEN_AUDIENCE],
  sub: BRIDGE,
  nbf: START,
  exp: START + 3600,
  ...changes,
});
const sign = (changes, { alg, kid, privateKey } = first) =>
  new SignJWT(claimsWith(changes)).setProtectedHeader({ alg, kid }).sign(privateKey);
const refusalOf = async (token) => check.refusalOf(`Bearer ${await token}`);
const refused = (cause, status = 401) => ({ status, error: expect.stringContaining(cause) });

test('many calls cost one reading of the keys', async () => {
  const refusals = await Promise.all([1, 2, 3].map(() => refusalOf(sign())));
  cluster.now += KEYS_MAX_AGE_MS - 1;
  refusals.push(await refusalOf(sign()));
  expect([refusals.filter(Boolean), cluster.readings]).toEqual([[], 1]);
});

test.each([
  [{ exp: START - 61 }, 'it has expired'],
  [{ exp: undefined }, '"exp"'],
  [{ nbf: START + 61 }, 'not valid yet'],
  [{ iss: 'https://other.test' }, "its issuer is not this cluster's"],
  [{ aud: undefined }, 'its audience'],
  [{ sub: undefined }, '"sub"'],
])('a token with %o is refused', async (claims, cause) => {
  expect(await refusalOf(sign(claims))).toEqual(refused(cause));
});

test('clocks may differ by a minute', async () => {
  expect(await refusalOf(sign({ nbf: START + 59 }))).toBeUndefined();
  expect(await refusalOf(sign({ exp: START - 59 }))).toBeUndefined();
});

test('a token without a signature of the cluster is refused', async () => {
  const stranger = await signingKey('first', 'ES256');
  const shared = { alg: 'HS256', kid: 'first', privateKey: new Uint8Array(32) };
  expect(await refusalOf(sign({}, stranger))).toEqual(refused('no key of this cluster'));
  for (const token of [sign({}, shared), new UnsecuredJWT(claimsWith()).encode(), 'text']) {
    expect(await refusalOf(token)).toEqual(refused('it is no service-account token'));
  }
});

test.each([undefined, '', 'Bearer', 'Basic YTpi'])(
  'the header %j holds no token',
  async (header) => {
    expect(await check.refusalOf(header)).toEqual(refused('the request has none'));
    expect(cluster.readings).toBe(0);
  },
);

test('a new key or a new issuer is learned from the first token that needs it', async () => {
  await refusalOf(sign());
  cluster.now += KEYS_COOLDOWN_MS;
  cluster.keys = [first, second];
  expect(await refusalOf(sign({}, second))).toBeUndefined();
  cluster.now += KEYS_COOLDOWN_MS;
  cluster.issuer = 'https://moved.test';
  expect(await refusalOf(sign())).toBeUndefined();
});

test('a key that was withdrawn is trusted no longer than the keys are kept', async () => {
  await refusalOf(sign());
  cluster.keys = [second];
  cluster.now += KEYS_MAX_AGE_MS;
  expect(await refusalOf(sign())).toEqual(refused('no key of this cluster'));
});

test('tokens of an unknown key cause one reading in each cooldown', async () => {
  for (let tenths = 0; tenths < 30; tenths++) {
    await refusalOf(sign({}, second));
    cluster.now += KEYS_COOLDOWN_MS / 10;
  }
  expect(cluster.readings).toBe(3);
});

test.each([
  [new Error('no answer'), 'no answer'],
  [new ApiError(404, ''), '--service-account-issuer'],
  [new ApiError(403, 'forbidden'), 'system:service-account-issuer-discovery'],
])('without keys (%s) nobody passes, until they can be read', async (failure, cause) => {
  cluster.failure = failure;
  expect(await refusalOf(sign())).toEqual(refused(cause, 503));
  cluster.failure = undefined;
  cluster.now += KEYS_COOLDOWN_MS;
  expect(await refusalOf(sign())).toBeUndefined();
});

test('a failed reading does not cost the keys that are known', async () => {
  await refusalOf(sign());
  cluster.now += KEYS_COOLDOWN_MS;
  cluster.failure = new Error('no answer');
  expect(await refusalOf(sign({}, second))).toEqual(refused('no answer', 503));
  expect(await refusalOf(sign())).toBeUndefined();
});

test('a caller that is no service account is a bad setting', () => {
  expect(() => settingsFrom({ ALLOWED_CALLERS: `${BRIDGE}, neutron-bridge` })).toThrow(
    'ALLOWED_CALLERS[1]: expected system:serviceaccount:NAMESPACE:NAME',
  );
});
