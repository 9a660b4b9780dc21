// Access tokens from OAuth's client credentials grant (RFC 6749, section 4.4).
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { z } from 'zod';
import { parseJson } from '../../program/json.js';

/** A login waits for this request, and kafkajs gives a login 10 s. */
const REQUEST_TIMEOUT_MS = 5000;
const MAX_ANSWER_BYTES = 1024 * 1024;

/** These answers are about the request, so sending the same one again cannot help. */
const REFUSALS = new Set([400, 401, 403]);

const RENEW_AFTER_SHARE_OF_LIFE = 0.75;

/** A broker ends a session with its token, so a token with less left is of no use. */
const MIN_LIFE_LEFT_MS = 5000;

const grantSchema = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  /** Some providers send it as text. A token without it serves only the logins that wait for it. */
  expires_in: z.coerce.number().catch(0),
});

/** Any other text of an answer may quote the credentials. */
const refusalSchema = z.object({
  error: z.enum([
    'invalid_request',
    'invalid_client',
    'invalid_grant',
    'invalid_scope',
    'invalid_target',
    'unauthorized_client',
    'unsupported_grant_type',
    'access_denied',
  ]),
});

export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string | undefined;
  audience?: string | undefined;
  /** PEM. It takes the place of the public CAs. */
  ca?: string | undefined;
}

/** Its message holds no secret, no token, and of the endpoint's URL only the host. */
export class TokenError extends Error {
  override readonly name = 'TokenError';

  constructor(
    reason: string,
    readonly mayPass: boolean,
  ) {
    super(`cannot get an OAuth token from kafka.sasl.oauth.tokenUrl: ${reason}`);
  }
}

/** Not through fetch, which takes no CA. No redirect is followed, so the secret goes nowhere else. */
async function post(client: OAuthClient): Promise<{ status: number; body: unknown }> {
  const { tokenUrl, clientId, clientSecret, scope, audience, ca } = client;
  const url = new URL(tokenUrl);
  const form = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
  });
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  try {
    const options = {
      method: 'POST',
      auth: [clientId, clientSecret].map(encodeURIComponent).join(':'),
      headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
      agent: false,
      ca,
      signal,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const { request } = url.protocol === 'https:' ? https : http;
      request(url, options, resolve).on('error', reject).end(form.toString());
    });
    let text = '';
    for await (const chunk of response.setEncoding('utf8')) {
      text += chunk;
      if (text.length > MAX_ANSWER_BYTES) throw new Error('the answer is over 1 MiB');
    }
    return { status: response.statusCode ?? 0, body: parseJson(text) };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new TokenError(signal.aborted ? 'no answer in time' : message.trim() || `${code}`, true);
  }
}

async function requestGrant(client: OAuthClient): Promise<z.output<typeof grantSchema>> {
  const { status, body } = await post(client);
  const grant = grantSchema.safeParse(body).data;
  if (status === 200 && grant) return grant;
  const detail =
    status === 200 ? 'with no access_token' : refusalSchema.safeParse(body).data?.error;
  const answer = `the answer was HTTP ${status}${detail ? ` ${detail}` : ''}`;
  if (!REFUSALS.has(status)) throw new TokenError(answer, true);
  throw new TokenError(`${answer}; check clientId, clientSecret, scope and audience`, false);
}

export interface AccessToken {
  value: string;
  /** By `performance.now()`, which a wrong wall clock does not move. */
  renewAtMs: number;
  expiresAtMs: number;
}

/** Keeps one token for all the connections of a client. */
export class AccessTokens {
  private kept: AccessToken | undefined;
  private renewal: Promise<AccessToken> | undefined;

  constructor(private readonly client: OAuthClient) {}

  /** Renews a token that is getting old, but makes do with it if that fails. */
  async get(): Promise<AccessToken> {
    if (this.kept && performance.now() < this.kept.renewAtMs) return this.kept;
    this.renewal ??= this.renew().finally(() => {
      this.renewal = undefined;
    });
    try {
      return await this.renewal;
    } catch (error) {
      const { kept } = this;
      if (kept && performance.now() < kept.expiresAtMs - MIN_LIFE_LEFT_MS) return kept;
      throw error;
    }
  }

  discard(token: AccessToken): void {
    if (this.kept === token) this.kept = undefined;
  }

  private async renew(): Promise<AccessToken> {
    const askedAtMs = performance.now();
    const { access_token: value, expires_in: lifeSeconds } = await requestGrant(this.client);
    const lifeMs = lifeSeconds * 1000;
    const keepMs = Math.min(lifeMs * RENEW_AFTER_SHARE_OF_LIFE, lifeMs - MIN_LIFE_LEFT_MS);
    this.kept = { value, renewAtMs: askedAtMs + keepMs, expiresAtMs: askedAtMs + lifeMs };
    return this.kept;
  }
}
