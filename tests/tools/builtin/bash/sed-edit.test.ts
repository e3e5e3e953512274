import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bashTool } from '../../../../src/tools/builtin/bash/bash.js';
import { parseSedCommand } from '../../../../src/tools/builtin/bash/sed-command.js';
import { scratch } from '../../../support/scratch.js';
import { bashSession } from './session.js';

const TEXT = '\uFEFFone a\r\ntwo a a\r\nthree';

async function approve(command: string) {
  const session = bashSession({ file: TEXT });
  const preview = await bashTool.preview!({ command }, session.context());
  const given = session.context({ approved: JSON.parse(JSON.stringify(preview?.pinned)) });
  return { ...session, preview, given, read: () => readFileSync(join(session.root, 'file'), 'utf8') };
}

it.each([
  "sed -i 's/a/b/' file",
  "sed -Ei 's|(t)wo|\\1 \\||g; 1d' file",
  "sed --in-place -e '/two/d' -e '$s/e/\\//2' ./file",
  "sed -i -r '1,/two/!s/.+/[&]/' file",
])('writes what `%s` itself would', async (command) => {
  const { run, given, read, preview } = await approve(command);
  expect(preview?.diff).toContain('@@');
  expect(read()).toBe(TEXT);
  await run(command, given);
  const real = bashSession({ file: TEXT });
  await real.run(command);
  expect(read()).toBe(readFileSync(join(real.root, 'file'), 'utf8'));
  expect(read()).not.toBe(TEXT);
});

it('writes once, however often the call is retried', async () => {
  const command = "sed -i 's/one/one more/' file";
  const { run, given, read } = await approve(command);
  await run(command, given);
  expect((await run(command, given)).errorKind).toBeUndefined();
  expect(read()).toBe(TEXT.replace('one', 'one more'));
});

it.each(["sed -i 's/a/b/' file", "sed -i 's/changed/b/' file"])(
  'writes nothing if the file changed after `%s` was shown',
  async (command) => {
    const { root, run, given, read } = await approve(command);
    writeFileSync(join(root, 'file'), 'a changed');
    await expect(run(command, given)).rejects.toThrow(/has changed/);
    expect(read()).toBe('a changed');
  },
);

it.each([
  "sed 's/a/b/' file",
  "sed -i 's/a/b/e' file",
  "sed -i 's/a/b/w other' file",
  "sed -i 's/a/b/; r other' file",
  "sed -i -e 's/a/b/' -e 'e true' file",
  'sed -i -f script file',
  "sed -i.bak 's/a/b/' file",
  "sed -iE 's/a/b/' file",
  "sed -i 's/a/b/' file other",
  "sed -i 's/a/b/' *.txt",
  'sed -i "s/a/$B/" file',
  "sed -i 's/a/b/' file && true",
  "./sed -i 's/a/b/' file",
])('does not compute `%s` ahead', (command) => {
  expect(parseSedCommand(command)).toBeUndefined();
});

it('has no preview of a file that is missing, linked, outside, or read-only in the sandbox', async () => {
  const { root, context } = bashSession({ file: 'a', kept: 'a' });
  symlinkSync('file', join(root, 'link'));
  const sandbox = {
    isolateFiles: true,
    isolateNetwork: true,
    allowedDomains: [],
    writable: [root],
    readOnly: [join(root, 'kept')],
    hidden: [],
  };
  const preview = (file: string) =>
    bashTool.preview!({ command: `sed -i s/a/b/ ${file}` }, context({}, { sandbox }));
  expect(await preview('file')).toBeDefined();
  for (const file of ['missing', 'link', join(scratch({ file: 'a' }), 'file'), 'kept']) {
    expect(await preview(file)).toBeUndefined();
  }
});

it('writes nothing through a link that took the place of the file', async () => {
  const command = "sed -i 's/a/b/' file";
  const { root, run, given, read } = await approve(command);
  rmSync(join(root, 'file'));
  symlinkSync(join(scratch({ twin: TEXT }), 'twin'), join(root, 'file'));
  await expect(run(command, given)).rejects.toThrow(/has changed/);
  expect(read()).toBe(TEXT);
});
