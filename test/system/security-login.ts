// The server's side of SASL PLAIN (RFC 4616) and SCRAM (RFC 5802), for one account.
import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';

export interface Account {
  mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  username: string;
  password: string;
}

const ITERATIONS = 4096;

/** `answer` takes each message of the client, and returns nothing to refuse it. */
export function startLogin({ mechanism, username, password }: Account) {
  const [digest, keyBytes] = mechanism === 'scram-sha-512' ? ['sha512', 64] : ['sha256', 32];
  const hmac = (key: Buffer, text: string) => createHmac(digest, key).update(text).digest();
  const salt = randomBytes(16);
  let exchanged: string | undefined;
  let succeeded = false;

  function answerPlain(message: string) {
    const [, name, secret] = message.split('\0');
    succeeded = name === username && secret === password;
    return succeeded ? '' : undefined;
  }

  function challenge(message: string) {
    const [, bare, name, nonce] = /^n,,(n=([^,]*),r=(.*))$/.exec(message) ?? [];
    if (name !== username) return undefined;
    const first = `r=${nonce}${randomBytes(8).toString('hex')},s=${salt.toString('base64')},i=${ITERATIONS}`;
    exchanged = `${bare},${first}`;
    return first;
  }

  function checkProof(message: string) {
    const [unproved, proof] = message.split(',p=');
    const signed = `${exchanged},${unproved}`;
    const salted = pbkdf2Sync(password, salt, ITERATIONS, keyBytes, digest);
    const clientKey = hmac(salted, 'Client Key');
    const signature = hmac(createHash(digest).update(clientKey).digest(), signed);
    const expected = clientKey.map((byte, index) => byte ^ signature[index]);
    succeeded = Buffer.from(proof, 'base64').equals(expected);
    if (!succeeded) return undefined;
    return `v=${hmac(hmac(salted, 'Server Key'), signed).toString('base64')}`;
  }

  return {
    succeeded: () => succeeded,
    answer(message: string) {
      if (mechanism === 'plain') return answerPlain(message);
      return exchanged === undefined ? challenge(message) : checkProof(message);
    },
  };
}
