import { expect, test } from '@jest/globals';
import { isLoopback } from '../../services/server/http/access.js';

test('only names of this machine are loopback', () => {
  const loopback = ['127.0.0.1', '127.8.0.1', 'LocalHost', '::1', '[::1]'];
  const others = ['0.0.0.0', '::', '', '192.0.2.1', '127.example.test', 'localhost.example.test'];
  expect([...loopback, ...others].filter(isLoopback)).toEqual(loopback);
});
