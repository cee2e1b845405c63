// A caller proves who it is with a service-account token in the `Authorization` header. The bridge
// sends it (triggers/delivery/token.ts), and a function verifies it (runtime/serve/callers.ts).

/** Whom the token is for. The API server does not accept a token with this audience. */
export const TOKEN_AUDIENCE = 'neutron-functions';
