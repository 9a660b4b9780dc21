// Who may read the API.
import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Config } from '../../../schemas/config.js';

/** Whether a host name or address, bracketed or not, can only mean this machine. */
export function isLoopback(host: string): boolean {
  if (isIPv4(host)) return host.startsWith('127.');
  return ['localhost', '::1', '[::1]'].includes(host.toLowerCase());
}

export interface Refusal {
  status: 401 | 403;
  error: string;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

export function refusalOf(
  { host, token }: Config['http'],
  hostname: string,
  authorization = '',
): Refusal | undefined {
  if (token !== undefined) {
    const given = /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? '';
    return timingSafeEqual(digest(given), digest(token))
      ? undefined
      : { status: 401, error: 'send the token as "Authorization: Bearer TOKEN"' };
  }
  // A web page can point its own name at 127.0.0.1, but it cannot forge the Host header.
  return isLoopback(host) && !isLoopback(hostname)
    ? { status: 403, error: 'the Host header must name a loopback address' }
    : undefined;
}
