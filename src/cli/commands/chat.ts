import { Option, type Command } from 'commander';
import { InputError } from '../../errors/input-error.js';
import type { ChatOptions } from '../chat/options.js';
import { withPermissionOptions } from '../flags.js';
import { withMetaOption } from '../metadata-flag.js';
import { withModelOptions } from '../model-flags.js';
import { withPromptOptions } from '../prompt-flags.js';
import { wantsJson } from '../terminal/output.js';

export function canChat(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

export function addChatCommand(program: Command): void {
  withMetaOption(withPermissionOptions(withModelOptions(withPromptOptions(program.command('chat')))))
    .description('talk with a model in this terminal; its work goes on when you leave')
    .argument('[message]', 'the first message')
    .option('--session <name>', 'open this session, or start it')
    .addOption(new Option('-c, --continue', 'open the latest session of this folder').conflicts('session'))
    .option('--pool <name>', 'start a new session on a host of this pool')
    .option('--host <name>', 'start a new session on this host')
    .action(async (message: string | undefined, options: ChatOptions) => {
      if (!canChat() || wantsJson())
        throw new InputError(
          'A chat needs a terminal. In a script or a pipe, or for JSON, use "holdfast run".',
        );
      const { openChat } = await import('../chat/open.js');
      await openChat(options, message);
    });
}
