import { expect, test } from '@jest/globals';
import { proxyFromEnvironment } from '../../services/collector/proxy.js';

const HTTPS_PROXY = 'http://proxy.example:3128';

test.each([
  ['api.corp.example', '', true],
  ['localhost:6443', '', false],
  ['127.0.0.2:6443', '', false],
  ['[::1]:6443', '', false],
  ['api.corp.example', '*', false],
  ['api.corp.example', 'other.example, CORP.example ', false],
  ['corp.example', 'corp.example', false],
  ['notcorp.example', 'corp.example', true],
  ['corp.example', '.corp.example', true],
  ['api.corp.example', '*.corp.example', false],
  ['api.corp.example', 'corp.example:443', false],
  ['api.corp.example:6443', 'corp.example:443', true],
  ['10.96.0.1', '10.96.0.0/12', false],
  ['10.112.0.1', '10.96.0.0/12', true],
  ['10.96.0.1', '0.1,10.96.0.0/99,,', true],
  ['10.96.0.1:6443', '10.96.0.1:6443', false],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', '[fd00::1]:443', false],
])('%s with NO_PROXY=%j is proxied: %s', (host, NO_PROXY, isProxied) => {
  expect(proxyFromEnvironment(`https://${host}`, { HTTPS_PROXY, NO_PROXY })).toBe(
    isProxied ? HTTPS_PROXY : undefined,
  );
});

test('capitals win, a bare host means http, and each scheme has its own variable', () => {
  const env = { HTTPS_PROXY: 'a:1', https_proxy: 'b:2', http_proxy: 'socks5://c:3' };
  expect(proxyFromEnvironment('https://api.example', env)).toBe('http://a:1');
  expect(proxyFromEnvironment('http://api.example', env)).toBe('socks5://c:3');
  expect(proxyFromEnvironment('https://api.example', { HTTP_PROXY: 'a:1' })).toBeUndefined();
});
