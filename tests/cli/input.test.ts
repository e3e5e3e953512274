// Bad input is refused before the service is even started, so these tests start none.
import { existsSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';
import { createTestService } from '../support/service.js';

// With a shared store a directory may be on another host, and only the service could refuse it.
const service = createTestService({ env: { HOLDFAST_DATABASE_URL: undefined } });
afterAll(() => service.dispose());

const LS = '{"name": "Bash", "input": {"command": "ls"}}';

describe('exec refuses, with exit code 2 and before anything runs', () => {
  it.each<[string, string[], string, RegExp]>([
    ['malformed JSON', [], `[\n  ${LS},\n  {"name" "Read"}\n]`, /line 3, column 11: colon expected/],
    ['a malformed line', [], `${LS}\r\n\r\n{"name": oops}\r\n`, /line 3, column 10/],
    ['JSON that is cut off', [], `[${LS}`, /line 1, column 46.*at the end/],
    ['nothing', [], ' \n', /empty/],
    ['an empty list', [], '[]', /no calls/],
    ['a call with no name', [], `[${LS}, {"input": {}}]`, /Call 2's "name" is missing/],
    ['a misnamed input', [], '{"name": "Bash", "args": {}}', /has "args" but no "input"/],
    [
      'duplicate ids',
      [],
      '[{"id": "x", "name": "Read"}, {"id": "x", "name": "Read"}]',
      /Duplicate call id "x": calls 1 and 2/,
    ],
    ['too many calls', [], `${LS}\n`.repeat(1001), /1001 calls, and the limit is 1000/],
    ['deep nesting', [], '['.repeat(100_000), /nested deeper than the limit of 64/],
    ['too many bytes', [], ' '.repeat(33 * 2 ** 20), /larger than the limit of 32 MiB/],
    ['a missing directory', ['--cwd', '/no/such/place'], LS, /--cwd \/no\/such\/place does not exist/],
    ['a missing file', ['calls.json'], '', /Cannot read calls.json: there is no such file/],
    ['a misspelt mode', ['--mode', 'acceptEdit'], LS, /acceptEdits/],
    ['an unknown flag', ['--alow', 'Bash'], LS, /--allow/],
  ])('%s', async (_, args, input, message) => {
    const { exitCode, stderr, json } = await service.cli(['exec', '--json', ...args], { input });
    expect(stderr).toMatch(message);
    expect([exitCode, json]).toEqual([
      2,
      { error: { code: 'invalid_request', message: expect.any(String) } },
    ]);
    expect(existsSync(service.home.store)).toBe(false);
  });
});

it.each([
  'run go --max-cost 1e3',
  'job set j --max-cost 1e3',
  'job set j --max-cost $5',
  'job resume j --max-tokens 99999999999999999999',
  'logs s --tail ten',
  'logs s --after 0x10',
  'webhooks deliveries --limit 0',
])('%s is bad usage, and starts nothing', async (line) => {
  const args = line.split(' ');
  const { exitCode, stderr } = await service.cli(args);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(args.at(-2)!)]);
  expect(existsSync(service.home.store)).toBe(false);
});

it("tools --json keeps what a custom tool's module prints off stdout", async () => {
  const cwd = service.project({
    '.holdfast/settings.json': '{"customTools": ["loud.mjs"]}',
    'loud.mjs': "console.log('loading');",
  });
  const { stdout, stderr } = await service.cli(['tools', '--json', '--trust'], { cwd });
  expect([JSON.parse(stdout), stderr]).toMatchObject([
    { tools: expect.any(Array) },
    expect.stringContaining('loading'),
  ]);
});

describe('check', () => {
  const check = async (input: string | Uint8Array, args: string[] = []) =>
    (await service.cli<{ decisions: object[] }>(['check', '--json', ...args], { input })).json.decisions;

  it('reads a file with a BOM, CRLF and blank lines, or in UTF-16, as it reads a clean one', async () => {
    const clean = await check(`${LS}\n${LS}\n`);
    expect(clean).toMatchObject([
      { id: 'c1', behavior: 'allow' },
      { id: 'c2', behavior: 'allow' },
    ]);
    expect(await check(`\uFEFF\r\n${LS}\r\n  \r\n${LS}`)).toEqual(clean);
    expect(await check(Buffer.from(`\uFEFF[${LS},\r\n${LS}]`, 'utf16le'))).toEqual(clean);
  });

  it('names the rule, its file and the part that decided, with no service', async () => {
    const cwd = service.project({
      '.claude/settings.json': '{"permissions": {"deny": ["Bash(git push *)"]}}',
    });
    const calls = [
      { name: 'Bash', input: { command: 'ls && git push origin' } },
      { name: 'Write', input: { file_path: 'a', content: '' } },
    ];
    expect(await check(JSON.stringify(calls), ['--cwd', cwd])).toMatchObject([
      {
        behavior: 'deny',
        reason: expect.stringMatching(
          /(?=.*Bash\(git push \*\))(?=.*\.claude\/settings\.json)(?=.*git push origin)/,
        ),
      },
      { behavior: 'ask' },
    ]);
    expect((await service.status()).api).toBeNull();
  });

  it('explains a call that could never run', async () => {
    const calls = [{ name: 'Reed' }, { name: 'Read', input: { file_path: ['a'], ofset: 1 } }];
    expect(await check(JSON.stringify(calls))).toMatchObject([
      { behavior: 'deny', reason: expect.stringContaining('Did you mean Read?') },
      {
        behavior: 'deny',
        reason: expect.stringMatching(
          /`file_path`: expected string, but got array \["a"\][^]*did you mean `offset`/,
        ),
      },
    ]);
  });

  it('leaves commands out under --restricted, unless --tools names them', async () => {
    expect(await check(LS, ['--restricted'])).toMatchObject([{ behavior: 'deny' }]);
    expect(await check(LS, ['--restricted', '--tools', 'Read,Bash'])).toMatchObject([{ behavior: 'allow' }]);
    expect(await check(LS, ['--tools', 'Read'])).toMatchObject([{ behavior: 'deny' }]);
  });
});
