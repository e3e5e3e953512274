import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import type { MockRequest, Reply } from '../../support/mock-model/index.js';
import { missing } from '../../support/programs.js';
import { bash, runningService, untilFile, write } from '../../support/running-service.js';
import { openTerminal } from './tmux.js';

describe.skipIf(missing('tmux'))('in a real terminal', () => {
  const world = runningService();
  const open = (cwd: string, args: string[], env?: string[]) =>
    openTerminal(world.service, args, { cwd, env });
  const lastRequest = (model: string) => world.requestsTo(model).at(-1) as MockRequest;

  test('a bare holdfast is a chat, with pastes, files, skills, history and commands', async () => {
    let finish!: () => void;
    const finished = new Promise<void>((resolve) => (finish = resolve));
    const model = world.model(({ step }): Reply => {
      if (step > 0) return { text: `Reply ${step}.` };
      return {
        text: '# Plan\n\n- **one** 漢\n- two \u001b]2;hacked\u0007\n\nStill streaming',
        pause: finished,
      };
    });
    const cwd = world.service.project({
      'docs/release notes.txt': 'NOTES-CONTENT',
      '.env': 'SECRET-CONTENT',
      'shot.png': await sharp({ create: { width: 4, height: 4, channels: 3, background: 'red' } })
        .png()
        .toBuffer(),
      '.claude/commands/greet.md': '---\ndescription: Greets someone\n---\nGreet $ARGUMENTS warmly.',
      '.claude/settings.json': '{"permissions": {"allow": ["Bash"]}}',
    });
    const chat = open(cwd, [], ['CI=1', 'NO_COLOR=1']);
    await chat.isIdle();

    chat.say('/model nowhere/x');
    await chat.shows(/nowhere[^]*\n\n>\n/);
    chat.say(`/model ${model}`);
    chat.type('Read @relea');
    await chat.shows('› docs/release notes.txt');
    chat.press('Tab');
    chat.paste(join(cwd, 'shot.png'));
    chat.paste('line one\nsend @.env too\nline three');
    await chat.shows(/ {2}line three\nAttaches docs\/release notes.txt, \//);
    expect(world.requestsTo(model)).toHaveLength(0);
    chat.press('Enter');
    await chat.shows(/Plan\n\n• one 漢\n• two \\u001b]2;hacked\\u0007\n\nStill streaming\n\n. Working/);
    const sent = JSON.stringify(lastRequest(model).body.messages);
    expect(sent).toContain('line one\\nsend @.env too\\nline three');
    expect(sent).toContain('NOTES-CONTENT');
    expect(sent).toContain('image/png');
    expect(sent).not.toContain('SECRET-CONTENT');
    expect(chat.property('pane_title')).not.toBe('hacked');

    chat.say('And this');
    await chat.shows('Not read yet: And this');
    finish();
    await chat.shows(/Still streaming\n\n> And this\n\nReply 1\./);
    await chat.isIdle();

    chat.type('/gre');
    await chat.shows(/› \/greet +Greets someone/);
    chat.press('Tab');
    chat.say('the team');
    await chat.shows(/> \/greet the team[^]*Reply \d/);
    expect(JSON.stringify(lastRequest(model).body.messages)).toContain('Greet the team warmly.');
    await chat.isIdle();
    chat.say('/title Release work');
    chat.say('/cost');
    chat.press('BTab');
    await chat.shows(
      /[\d,]+ tokens, no price is known[^]*acceptEdits mode · anthropic\/model-\d+ · Release work$/,
    );
    expect(chat.count('is not trusted')).toBe(1);
    expect(chat.text('-e')).not.toContain('\u001b');

    chat.type('字'.repeat(40));
    await chat.shows(`> ${'字'.repeat(40)}\n`);
    await expect.poll(() => chat.property('cursor_x')).toBe('82');
    chat.resize(30, 20);
    await chat.shows(/\n\n> 字{13}\n {2}字{13}\n {2}字{13}\n {2}字\nacceptEdits.*$/);
    expect([chat.count('字'), chat.count('acceptEdits')]).toEqual([40, 1]);
    expect(chat.text('-J')).toContain('no price is known');
    chat.resize(100, 5);
    await chat.shows(/> 字{40}\nacceptEdits.*Release work$/);
    expect(chat.text('-J')).toContain('no price is known');
    chat.resize(100, 30);

    chat.press('C-c', 'C-d');
    await chat.shows(/To come back: holdfast chat --session s_\w+\nexit 0/);
    chat.paste('plain');
    await chat.shows(/exit 0\nplain$/);
    expect(chat.property('cursor_flag')).toBe('1');

    const again = open(cwd, ['chat', '--continue']);
    await again.shows(/> And this\n\nReply 1\.[^]*Release work$/);
    again.press('Up', 'Up', 'Up');
    await again.shows(/> \/greet the team\n.*$/);
    again.close();
  });

  test('two chats see one turn through a killed worker, and its command runs once', async () => {
    const model = world.model([
      { text: 'Building.', calls: [bash(`echo ran >> runs; echo compiling; ${untilFile('go')}; seq 1000`)] },
      { text: 'Built it.' },
    ]);
    const cwd = world.service.project();
    const leaving = open(cwd, ['chat', '--session', 'shared', '--model', model, '--allow', 'Bash', 'Build']);
    const first = open(cwd, ['chat', '--session', 'shared']);
    await first.shows('│ compiling');
    await leaving.shows(/> Build\n\nBuilding\.\n\n● Bash .*\n {2}│ compiling/);
    leaving.press('C-c', 'C-c');
    await leaving.shows('The work goes on. To come back: holdfast chat --session shared');
    const second = open(cwd, ['chat', '--session', 'shared']);
    await second.shows('│ compiling');

    await world.service.crash('worker');
    writeFileSync(join(cwd, 'go'), '');
    for (const chat of [first, second]) {
      await chat.shows(/> Build\n\nBuilding\.\n[^]*✓ Bash .*\n {2}│ compiling\n[^]*│ 1000\n[^]*Built it\./);
      await chat.isIdle();
      expect([chat.count('Building.'), chat.count('│ compiling'), chat.count('Built it.')]).toEqual([
        1, 1, 1,
      ]);
      chat.close();
    }
    expect(readFileSync(join(cwd, 'runs'), 'utf8')).toBe('ran\n');
  });

  test('requests are answered inline but never by a line begun earlier, and Esc and /rewind work', async () => {
    let ask!: () => void;
    const asked = new Promise<void>((resolve) => (ask = resolve));
    const questions = [
      { question: 'Which store?', header: 'Store', options: [{ label: 'SQLite' }, { label: 'PostgreSQL' }] },
    ];
    const model = world.model([
      { calls: [write('a.txt', 'first line\n')], pause: asked },
      { calls: [bash('touch denied')] },
      { calls: [{ name: 'AskUserQuestion', input: { questions } }] },
      { calls: [bash(`touch begun; ${untilFile('never')}`)] },
    ]);
    const cwd = world.service.project();
    execFileSync('git', ['init', '-q'], { cwd, env: world.service.env });
    const chat = open(cwd, ['chat', '--session', 'asks', '--model', model, 'Write it']);
    await chat.shows('Working');
    chat.type('y');
    await chat.shows('> y\n');
    ask();
    await chat.shows(/\+first line[^]*A request waits for you/);
    chat.press('Enter');
    await chat.shows('typed before the request was asked');
    await chat.asks('Allow');
    expect(await world.approvals('asks')).toMatchObject([{ tool: 'Write' }]);
    chat.say('y');
    await chat.shows(/✓ Write a.txt\n {2}│ \+first line\n[^]*touch denied/);
    await chat.asks('Allow');
    chat.say('no, use make');
    await chat.shows(/Which store\?\n {2}1. SQLite\n {2}2. PostgreSQL/);
    expect(lastRequest(model).lastResults[0]?.text).toContain('use make');
    await chat.asks('Store');
    chat.say('2');
    await chat.shows('touch begun');
    const [waiting] = await world.approvals('asks');
    expect(lastRequest(model).lastResults[0]?.text).toContain('PostgreSQL');
    await world.client.approvals.decide(waiting!.id, { behavior: 'allow', by: 'approver-1' });
    await chat.shows(/Bash approved by .*approver-1[^]*● Bash touch begun/);
    chat.say('Too late');
    await chat.shows('Not read yet: Too late');
    chat.press('Escape');
    await chat.shows(
      /✗ Bash .*\(cancelled\)[^]*The turn was cancelled[^]*Goes with your next message: Too late/,
    );
    expect(existsSync(join(cwd, 'denied'))).toBe(false);

    chat.say('/rewind');
    await chat.shows('1  Write it');
    chat.say('/rewind 1');
    await chat.shows(/1 {2}Write it[^]*a\.txt[^]*Nothing has changed yet/);
    expect(existsSync(join(cwd, 'a.txt'))).toBe(true);
    writeFileSync(join(cwd, 'a.txt'), 'mine\n');
    chat.say('/rewind 1 now');
    await chat.shows(/a\.txt: someone else[^]*\/rewind 1 overwrite/);
    chat.say('/rewind 1 overwrite');
    await chat.shows(/a\.txt \(overwritten\)[^]*\/rewind undo\n\n> Write it\n.*$/);
    expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
    chat.press('C-c');
    chat.say('/rewind undo now');
    await chat.shows(/\nSession asks in[^]*recreated a\.txt/);
    expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('mine\n');
    chat.close();
  });

  test("a model's retries and failure, and a missing key, are said in place", async () => {
    let tries = 0;
    const model = world.model((): Reply =>
      tries++ === 0
        ? { status: 500, message: 'Hiccup', retryAfter: 0 }
        : { status: 400, message: 'Malformed' },
    );
    const chat = open(world.service.project(), ['chat', '--model', model, 'Hello']);
    await chat.shows(/Hiccup[^]*Trying\sagain[^]*The turn failed:[^]*Malformed/);
    chat.say('/model gemini/test');
    chat.say('Once more');
    await chat.shows('GEMINI_API_KEY');
    chat.close();
  });

  test('answers and messages typed while the service is down are applied when it is back', async () => {
    const cwd = world.service.project({ 'calls.json': JSON.stringify(bash('touch by-exec')) });
    const touching = (name: string) =>
      world.model(({ step }) => (step === 0 ? { calls: [bash(`touch ${name}`)] } : { text: 'Touched.' }));
    const model = touching('by-chat');
    const { turn } = await world.submit({ cwd, calls: [bash('touch by-wait')] });
    const chat = open(cwd, ['chat', '--model', model, 'Go']);
    const commands = [
      ['run', 'Go', '--model', touching('by-run')],
      ['exec', 'calls.json'],
      ['wait', turn],
    ].map((args) => open(cwd, args));
    await chat.asks('Allow');
    for (const command of commands) await command.shows('Allow?');

    await world.service.kill('api');
    for (const terminal of [chat, ...commands]) terminal.say('y');
    for (const terminal of [chat, ...commands]) await terminal.shows('Your answer is kept');
    chat.say('Said in the dark');
    await chat.shows('Waiting for the service, with 1 message to send');
    chat.press('C-d');
    await chat.shows('has not reached it');
    await world.service.up();

    for (const command of commands) await command.shows('exit 0');
    await chat.shows(/> Said in the dark\n[^]*Touched\./);
    for (const name of ['chat', 'run', 'exec', 'wait'])
      expect(existsSync(join(cwd, `by-${name}`))).toBe(true);
    expect(JSON.stringify(lastRequest(model).body.messages).split('Said in the dark')).toHaveLength(2);
  });

  test('without a terminal, a bare holdfast prints help and chat names the way', async () => {
    const [bare, chat] = await Promise.all([world.service.cli([]), world.service.cli(['chat'])]);
    expect(bare.stderr).toContain('Usage: holdfast');
    expect(chat).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('"holdfast run"') });
  });
});
