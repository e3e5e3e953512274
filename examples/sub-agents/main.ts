// A lead hands work to an explorer and to two agents in worktrees of their own. Both of those ask to run a check,
// and one grant answers them. It runs on a throwaway service with a scripted model, so it needs no API key.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { HoldfastClient } from '../../src/client/index.js';
import type { MockCall, MockRequest, Reply } from '../../tests/support/mock-model/index.js';
import type { TestService } from '../../tests/support/service.js';
import { MODEL, runExample, show } from '../scripts/throwaway.js';

const FILES = {
  'cart.js': 'var total = 0;\n',
  'user.js': 'var name = "";\n',
  '.claude/agents/fixer.md': `---
name: fixer
description: Fixes one file, and checks it
tools: Read, Edit, Bash
isolation: worktree
---
Replace var with let in the file that you are given.`,
};

function agent(subagent_type: string, description: string, prompt: string): MockCall {
  return { name: 'Agent', input: { subagent_type, description, prompt } };
}

function play({ prompt, step, lastResults }: MockRequest): Reply {
  const retold = { text: lastResults.map(({ text }) => text).join('\n\n') };
  if (prompt === 'Modernise.') {
    const fixers = ['cart.js', 'user.js'].map((file) => agent('fixer', `fix ${file}`, file));
    return step === 0 ? { calls: [agent('Explore', 'find each var', 'Find var.'), ...fixers] } : retold;
  }
  if (prompt === 'Find var.')
    return step === 0
      ? { calls: [{ name: 'Bash', input: { command: 'grep -n var cart.js user.js' } }] }
      : retold;
  const call = [
    { name: 'Read', input: { file_path: prompt } },
    { name: 'Edit', input: { file_path: prompt, old_string: 'var', new_string: 'let' } },
    { name: 'Bash', input: { command: `node --check ${prompt}` } },
  ][step];
  return call
    ? { calls: [call] }
    : { text: `The check of ${prompt} ${lastResults[0]?.isError ? 'failed' : 'passed'}.` };
}

async function example(service: TestService): Promise<boolean> {
  const cwd = service.project(FILES);
  const git = (...args: string[]): string =>
    execFileSync('git', ['-c', 'user.name=Example', '-c', 'user.email=example@example.com', ...args], {
      cwd,
      env: service.env,
      encoding: 'utf8',
    });
  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('commit', '-q', '-m', 'First');

  const client = new HoldfastClient(await service.endpoint());
  let turn = await client.turns.submit({
    session: 'lead',
    cwd,
    prompt: 'Modernise.',
    model: MODEL,
    mode: 'acceptEdits',
  });
  while (turn.status === 'running' && turn.approvals.length < 2) {
    await sleep(100);
    turn = await client.turns.get(turn.turn);
  }
  await show(service, cwd, 'sessions');
  await show(service, cwd, 'approve', turn.approvals[0]?.id ?? '', '--always', 'Bash(node --check *)');

  const { text = '' } = await client.turns.wait(turn.turn);
  console.log(`\nWhat the lead was told:\n\n${text}`);
  const untouched = git('status', '--porcelain') === '';
  console.log(`\nThe main checkout is ${untouched ? 'untouched' : 'CHANGED'}.`);
  return untouched && text.match(/passed/g)?.length === 2;
}

await runExample(play, example);
