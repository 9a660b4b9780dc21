// SASL OAUTHBEARER (RFC 7628). kafkajs's own takes a refused token for an accepted one, because a
// broker refuses with a challenge and not with an error.
import kafkajs, { type AuthenticationProviderArgs, type Mechanism } from 'kafkajs';
import { type AccessToken, type AccessTokens, TokenError } from './access-tokens.js';
import { rootCause } from './errors.js';

const SEPARATOR = '\x01';

/** kafkajs passes SASL messages with their length in front. */
const LENGTH_BYTES = 4;

type Exchange = AuthenticationProviderArgs['saslAuthenticate'];

/** Sends one message, and says whether the broker took it with neither a challenge nor a refusal. */
async function isAccepted(exchange: Exchange, text: string): Promise<boolean> {
  const message = Buffer.concat([Buffer.alloc(LENGTH_BYTES), Buffer.from(text)]);
  message.writeInt32BE(message.length - LENGTH_BYTES);
  try {
    const accepted = await exchange({
      request: { encode: () => message },
      response: { decode: (answer) => answer, parse: (answer) => answer.length === LENGTH_BYTES },
    });
    return accepted === true;
  } catch (error) {
    // The text of a refusal may quote the token.
    if (rootCause(error).type === 'SASL_AUTHENTICATION_FAILED') return false;
    throw error;
  }
}

/** kafkajs would start its next login on the same connection. This has the broker close it. */
const abandonLogin = (exchange: Exchange): Promise<unknown> =>
  isAccepted(exchange, SEPARATOR).catch(() => undefined);

/** kafkajs connects afresh after the first kind of error, and gives up after the second. */
const loginError = (message: string, mayPass: boolean): Error =>
  mayPass
    ? new kafkajs.KafkaJSConnectionError(message)
    : new kafkajs.KafkaJSNonRetriableError(message);

export function oauthBearer(
  tokens: AccessTokens,
  extensions: Record<string, string> = {},
): Mechanism {
  const pairs = Object.entries(extensions).map(([name, value]) => `${name}=${value}`);
  const acceptedBefore = new WeakSet<AccessToken>();

  async function logIn(exchange: Exchange): Promise<void> {
    const token = await tokens.get().catch(async (error: unknown) => {
      await abandonLogin(exchange);
      throw error instanceof TokenError ? loginError(error.message, error.mayPass) : error;
    });
    const fields = ['n,,', `auth=Bearer ${token.value}`, ...pairs, SEPARATOR];
    if (await isAccepted(exchange, fields.join(SEPARATOR))) {
      acceptedBefore.add(token);
      return;
    }
    tokens.discard(token);
    await abandonLogin(exchange);
    // A token that used to work may have been revoked, or its key retired: a new one can help.
    throw loginError(
      'the SASL login failed: the broker refused the OAuth token; check kafka.sasl.oauth.scope, audience and extensions, and the issuer that the broker trusts',
      acceptedBefore.has(token),
    );
  }

  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      authenticate: () => logIn(saslAuthenticate),
    }),
  };
}
