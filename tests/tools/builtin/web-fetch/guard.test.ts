// Pure functions only: nothing here is looked up or connected to.
import { expect, it } from 'vitest';
import { Guard } from '../../../../src/tools/builtin/web-fetch/guard.js';
import { webFetchTool } from '../../../../src/tools/builtin/web-fetch/web-fetch.js';

const page = new URL('https://a.test/');

it.each(
  `127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 169.254.0.1 198.18.0.1 224.0.0.1
  255.255.255.255 :: ::1 fe80::1 fe80::1%lo fd00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1
  64:ff9b::a00:1 64:ff9b::7f00:1 2002:c0a8:101::1 2001::1 nonsense`.split(/\s+/),
)('refuses a name that leads to %s', (address) => {
  expect(new Guard([]).allows(page, address)).toBe(false);
});

it.each(['203.0.113.1', '172.32.0.1', '2001:db8::1', '::ffff:203.0.113.1', '64:ff9b::cb00:7101'])(
  'allows %s',
  (address) => {
    expect(new Guard([]).allows(page, address)).toBe(true);
  },
);

it.each([
  ['a.test', 'https://a.test', '10.0.0.1', true],
  ['*.a.test', 'https://b.a.test', '10.0.0.1', true],
  ['a.test', 'https://b.test', '10.0.0.1', false],
  ['a.test:8443', 'https://a.test', '10.0.0.1', false],
  ['a.test', 'https://a.test', '127.0.0.1', false],
  ['*.a.test', 'https://b.a.test', '169.254.0.1', false],
  ['*.0.0.1', 'https://127.0.0.1', '127.0.0.1', false],
  ['localhost:3000', 'http://localhost:3000', '::1', true],
])('the entry %s lets %s lead to %s: %s', (entry, url, address, allowed) => {
  expect(new Guard([entry]).allows(new URL(url), address)).toBe(allowed);
});

it('upgrades to HTTPS, except for a listed host', () => {
  const guard = new Guard(['wiki.test']);
  expect(guard.upgrade(new URL('http://a.test:80/x?y')).href).toBe('https://a.test/x?y');
  expect(guard.upgrade(new URL('http://wiki.test/')).href).toBe('http://wiki.test/');
});

it.each([
  ['https://A.Test./x', 'a.test'],
  ['https://a.test../', 'a.test'],
  ['https://bücher.test', 'xn--bcher-kva.test'],
  ['https://a。test', 'a.test'],
  ['https://%61.test', 'a.test'],
  ['https://a.test\\@b.test', 'a.test'],
  ['https://0x7f.1', '127.0.0.1'],
  ['https://2130706433', '127.0.0.1'],
  ['https://0x7f.1../', '127.0.0.1'],
  ['https://[::ffff:127.0.0.1]', '127.0.0.1'],
  ['https://[0:0::1]', '[::1]'],
])('shows rules %s as %s', (url, host) => {
  expect(webFetchTool.access({ url, prompt: '' })).toEqual([{ kind: 'domain', host }]);
});

it.each([
  ['https://a.test@b.test/', 'credentials'],
  ['file:///notes.txt', 'Use Read'],
  ['ftp://a.test', 'http or https'],
  ['a.test/page', 'whole'],
])('refuses %s before anyone is asked', async (url, advice) => {
  const place = { cwd: '/', workingDirectories: [], userHome: '/' };
  expect(await webFetchTool.validateInput({ url, prompt: '' }, place)).toContain(advice);
});
