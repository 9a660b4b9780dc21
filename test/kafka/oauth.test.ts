import { afterAll, beforeAll, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { AccessTokens } from '../../services/kafka/kafkajs/access-tokens.js';
import { oauthBearer } from '../../services/kafka/kafkajs/oauth-bearer.js';
import { CLIENT, startTokenEndpoint, type TokenEndpoint } from './token-endpoint.js';

let endpoint: TokenEndpoint;
let nowMs = 0;
beforeAll(async () => {
  endpoint = await startTokenEndpoint();
  jest.spyOn(performance, 'now').mockImplementation(() => nowMs);
});
beforeEach(() => {
  nowMs = 0;
  Object.assign(endpoint, { lifeSeconds: 100, override: undefined, forms: [], tokens: [] });
});
afterAll(() => endpoint.stop());

const tokensWith = (changes = {}) =>
  new AccessTokens({ ...CLIENT, tokenUrl: endpoint.tokenUrl, ...changes });

function answerWith(status: number, body: unknown, headers = {}) {
  endpoint.override = (response) => response.writeHead(status, headers).end(JSON.stringify(body));
}

describe('access tokens', () => {
  test('logins at one time share one request', async () => {
    const tokens = tokensWith({ scope: 'read write', audience: 'kafka' });
    const got = await Promise.all([tokens.get(), tokens.get()]);
    expect(got.map(({ value }) => value)).toEqual([endpoint.tokens[0], endpoint.tokens[0]]);
    expect(endpoint.forms).toEqual([
      { grant_type: 'client_credentials', scope: 'read write', audience: 'kafka' },
    ]);
  });

  test.each([
    [100, 75_000],
    ['100', 75_000],
    [8, 3000],
  ])('one that lives %j s is kept for %i ms', async (expires_in, keptMs) => {
    answerWith(200, { access_token: 'token', expires_in });
    const tokens = tokensWith();
    const first = await tokens.get();
    nowMs = keptMs - 1;
    expect(await tokens.get()).toBe(first);
    nowMs = keptMs;
    expect(await tokens.get()).not.toBe(first);
  });

  test('one of unknown life is not kept', async () => {
    answerWith(200, { access_token: 'token' });
    const tokens = tokensWith();
    expect(await tokens.get()).not.toBe(await tokens.get());
  });

  test('the old one serves while the endpoint is down, until it is about to expire', async () => {
    const tokens = tokensWith();
    const first = await tokens.get();
    answerWith(503, {});
    nowMs = 94_000;
    expect(await tokens.get()).toBe(first);
    nowMs = 96_000;
    await expect(tokens.get()).rejects.toThrow('HTTP 503');
    endpoint.override = undefined;
    expect((await tokens.get()).value).toBe(endpoint.tokens[1]);
  });

  test.each([
    [401, { error: 'invalid_client', error_description: 'hunter2' }, /401 invalid_client;/, false],
    [400, { error: 'hunter2' }, /HTTP 400; check clientId/, false],
    [429, 'hunter2', /HTTP 429$/, true],
    [307, 'hunter2', /HTTP 307$/, true],
    [200, '<html>hunter2', /HTTP 200 with no access_token$/, true],
    [200, { access_token: 'hunter2\x01a=b' }, /HTTP 200 with no access_token$/, true],
    [200, { access_token: 'hunter2'.repeat(200_000) }, /over 1 MiB$/, true],
  ])('answer %#, HTTP %i, is explained and not quoted', async (status, body, message, mayPass) => {
    answerWith(status, body, { location: endpoint.tokenUrl });
    const error = await tokensWith({ tokenUrl: `${endpoint.tokenUrl}?key=hunter2` })
      .get()
      .catch((thrown) => thrown);
    expect(error).toMatchObject({ message: expect.stringMatching(message), mayPass });
    expect(error.message).not.toContain('hunter2');
    expect(endpoint.forms).toHaveLength(1);
  });

  test('an answer that stops half-way is given up', async () => {
    endpoint.override = (response) => response.write('{');
    await expect(tokensWith().get()).rejects.toThrow('no answer in time');
  }, 30_000);
});

describe('a login', () => {
  /** `challenge` is how a broker refuses a token. */
  function logIn(mechanism, challenge = '', sent: string[] = []) {
    const saslAuthenticate = async ({ request, response }) => {
      sent.push(request.encode().subarray(4).toString());
      return response.parse(response.decode(Buffer.from(`size${challenge}`)));
    };
    return mechanism.authenticationProvider({ saslAuthenticate }).authenticate();
  }

  test('sends the token and the extensions', async () => {
    const sent = [];
    await logIn(oauthBearer(tokensWith(), { logicalCluster: 'lkc-1', pool: 'a' }), '', sent);
    expect(sent).toEqual([
      `n,,\x01auth=Bearer ${endpoint.tokens[0]}\x01logicalCluster=lkc-1\x01pool=a\x01\x01`,
    ]);
  });

  test('is tried with a new token when one that worked is refused, and then given up', async () => {
    const mechanism = oauthBearer(tokensWith());
    await logIn(mechanism);
    await expect(logIn(mechanism, 'invalid_token')).rejects.toMatchObject({ retriable: true });
    await expect(logIn(mechanism, 'invalid_token')).rejects.toMatchObject({ retriable: false });
    expect(endpoint.tokens).toHaveLength(2);
  });
});
