import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { optionsSchema } from '../../../../src/config/options.js';
import { commandState, waitForCommand } from '../../../../src/processes/command.js';
import { processIn, UNTIL_GO } from '../../../processes/supervised.js';
import { bashSession } from './session.js';

const options = (given: object) => ({ options: optionsSchema.parse(given) });

it('counts the time to the move from the start of the command, not of the attempt', async () => {
  const { run, context, root } = bashSession();
  const given = context();
  const command = `echo $$ >pid; ${UNTIL_GO}`;
  const first = run(command, given);
  await processIn(join(root, 'pid'));
  const longAgo = new Date(Date.now() - 121_000);
  utimesSync(join(given.commands.spool, 'script'), longAgo, longAgo);
  expect((await run(command, given)).data.backgroundTaskId).toBeDefined();
  expect(commandState(given.commands.spool).kind).toBe('running');
  writeFileSync(join(root, 'go'), '');
  await first;
});

it('gives a retry the same task, also once the command has ended', async () => {
  const { run, context, root } = bashSession();
  const given = context(options({ backgroundAfterMs: 1 }));
  const moved = await run(UNTIL_GO, given);
  writeFileSync(join(root, 'go'), '');
  await waitForCommand(given.commands.spool);
  expect(await run(UNTIL_GO, given)).toEqual(moved);
});

it('does not move a command that has its own timeout', async () => {
  const { run, context } = bashSession();
  const result = await run({ command: 'sleep 40', timeout: 200 }, context(options({ backgroundAfterMs: 1 })));
  expect(result.errorKind).toBe('timeout');
});

it("does not give what a foreground command left running a task's lifetime", async () => {
  const { run, context, root } = bashSession();
  await run('sleep 300 & echo $! >pid', context(options({ bashTimeoutMs: 500 })));
  await expect.poll(await processIn(join(root, 'pid'))).toBe(false);
});

it.each(['sleep 30', ' sleep 1m; ', 'sleep 20 20', 'sleep infinity'])(
  'points %j to Sleep',
  async (command) => {
    await expect(bashSession().run(command)).rejects.toThrow(/use Sleep/);
  },
);

it.each(['sleep 29', 'sleep 60 && echo up'])('runs %j', async (command) => {
  const { run, context } = bashSession();
  expect(
    (await run(command, context(options({ backgroundAfterMs: 1 })))).data.backgroundTaskId,
  ).toBeDefined();
});
