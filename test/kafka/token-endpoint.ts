// An OAuth provider on loopback: /token grants signed JWTs to one client, and /jwks has their key.
import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

export const CLIENT = { clientId: 'volstate:1', clientSecret: 'correct-horse +/%41 é' };
export const ISSUER = 'volstate-test';

const encoded = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');
const formDecoded = (value: string) => new URLSearchParams(`value=${value}`).get('value');

function isClient(authorization = '') {
  const pair = Buffer.from(authorization.replace('Basic ', ''), 'base64').toString();
  const [id, secret] = pair.split(':').map(formDecoded);
  return id === CLIENT.clientId && secret === CLIENT.clientSecret;
}

/** With `tls`, the token endpoint is HTTPS. The keys are always on HTTP. */
export async function startTokenEndpoint(tls?: https.ServerOptions) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const header = { alg: 'RS256', kid: 'key' };

  function grant(form: URLSearchParams) {
    const iat = Math.floor(Date.now() / 1000);
    const claims = {
      iss: ISSUER,
      sub: 'volstate',
      jti: randomUUID(),
      aud: form.get('audience') ?? 'nobody',
      iat,
      exp: iat + endpoint.lifeSeconds,
    };
    const signed = `${encoded(header)}.${encoded(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), privateKey).toString('base64url');
    endpoint.tokens.push(`${signed}.${signature}`);
    return { access_token: endpoint.tokens.at(-1), expires_in: endpoint.lifeSeconds };
  }

  async function answerTokenRequest(request, response) {
    const form = new URLSearchParams(await text(request));
    endpoint.forms.push(Object.fromEntries(form));
    const { authorization } = request.headers;
    if (endpoint.override) endpoint.override(response);
    else if (isClient(authorization)) response.end(JSON.stringify(grant(form)));
    else {
      const error_description = `${authorization} is not ${CLIENT.clientSecret}`;
      response.writeHead(401).end(JSON.stringify({ error: 'invalid_client', error_description }));
    }
  }

  const keys = [{ ...publicKey.export({ format: 'jwk' }), ...header, use: 'sig' }];
  const servers = [
    (tls ? https : http).createServer(tls ?? {}, answerTokenRequest),
    http.createServer((_request, response) => response.end(JSON.stringify({ keys }))),
  ];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const [tokenPort, jwksPort] = servers.map((server) => server.address().port);
  const endpoint = {
    tokenUrl: `${tls ? 'https' : 'http'}://127.0.0.1:${tokenPort}/token`,
    jwksUrl: `http://127.0.0.1:${jwksPort}/jwks`,
    lifeSeconds: 3600,
    /** Answers token requests in the provider's place. */
    override: undefined as ((response: http.ServerResponse) => void) | undefined,
    forms: [] as Record<string, string>[],
    tokens: [] as string[],
    stop() {
      for (const server of servers) server.close().closeAllConnections();
    },
  };
  return endpoint;
}
export type TokenEndpoint = Awaited<ReturnType<typeof startTokenEndpoint>>;
