// Runs the built CLI in a real terminal. The tmux server has a socket of its own, and the service's environment.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { builtFile } from '../../../src/config/installation.js';
import { singleQuoted } from '../../../src/text/shell-quote.js';
import type { TestService } from '../../support/service.js';

let opened = 0;

/** `service.dispose()` ends the server, with all that runs in it. */
export function openTerminal(
  service: TestService,
  args: string[],
  { cwd, env = [] }: { cwd: string; env?: string[] },
) {
  const name = `terminal-${opened++}`;
  const tmux = (words: string[], input?: string) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(service.userHome, 'tmux'), ...words], {
      env: { ...service.env, LANG: 'C.UTF-8', SHELL: '/bin/sh' },
      encoding: 'utf8',
      input,
    });
  const command = ['env', ...env, process.execPath, builtFile('src/cli/main.js'), ...args].map(singleQuoted);
  // `cat` keeps the window open, and the terminal echoes what a shell would get of later keys.
  const script = `${command.join(' ')}; echo "exit $?"; cat >/dev/null`;
  tmux([
    'start-server',
    ';',
    'set',
    '-s',
    'exit-empty',
    'off',
    ';',
    'new-session',
    '-d',
    '-s',
    name,
    '-x',
    '100',
    '-y',
    '30',
    '-c',
    cwd,
    script,
  ]);
  const target = ['-t', `=${name}:`];
  const terminal = {
    /** The scrollback and the screen. */
    text: (...flags: string[]) => tmux(['capture-pane', '-p', '-S', '-', ...flags, ...target]).trimEnd(),
    shows: (wanted: string | RegExp) => expect.poll(() => terminal.text(), { interval: 100 }).toMatch(wanted),
    count: (wanted: string) => terminal.text().split(wanted).length - 1,
    type: (text: string) => void tmux(['send-keys', ...target, '-l', '--', text]),
    press: (...keys: string[]) => void tmux(['send-keys', ...target, ...keys]),
    say: (text: string) => terminal.type(`${text}\r`),
    paste(text: string) {
      tmux(['load-buffer', '-'], text);
      tmux(['paste-buffer', '-p', '-d', ...target]);
    },
    resize: (columns: number, rows: number) =>
      void tmux(['resize-window', ...target, '-x', `${columns}`, '-y', `${rows}`]),
    property: (format: string) => tmux(['display-message', '-p', ...target, `#{${format}}`]).trim(),
    /** No turn is running, and the line is empty. */
    isIdle: () => terminal.shows(/\n\n>\n.* mode.*$/),
    /** A request has the input line. */
    asks: (offer: string) => terminal.shows(new RegExp(`${offer}.*\\n\\?\\n.*$`)),
    close: () => void tmux(['kill-session', ...target]),
  };
  return terminal;
}
