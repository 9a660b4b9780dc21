// HTTPS_PROXY, HTTP_PROXY and NO_PROXY as Go reads them, and so as kubectl does.
import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** `range` is an address or a CIDR block. Anything else holds no address. */
function isWithin(address: string, range: string): boolean {
  const [, base = '', length] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = isIP(base) === 6 ? 128 : 32;
  if (!isIP(base) || Number(length) > bits) return false;
  const block = new BlockList();
  block.addSubnet(base, Number(length ?? bits), familyOf(base));
  return block.check(address, familyOf(address));
}

/** `example.com` stands for it and its subdomains; `.example.com` and `*.example.com` for those alone. */
function exempts(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, onlyPort = port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  const pattern = bracketed ?? plain ?? entry;
  if (onlyPort !== port) return false;
  if (isIP(host)) return isWithin(host, pattern);
  const domain = pattern.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

/** The URL of the proxy that the environment names for this server, if any. */
export function proxyFromEnvironment(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const url = new URL(server);
  const isSecure = url.protocol === 'https:';
  const proxy = read(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = url.hostname.replace(/[[\]]/g, '');
  const port = url.port || (isSecure ? '443' : '80');
  const entries = read('NO_PROXY')
    .toLowerCase()
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);
  const isExempt =
    host === 'localhost' || [...LOOPBACK, ...entries].some((entry) => exempts(entry, host, port));
  if (!proxy || isExempt) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
