// The chat's own slash commands. Any other name is a skill's.
import { parseMode } from '../../config/mode.js';
import { MODES } from '../../config/settings.js';
import { InputError } from '../../errors/input-error.js';
import { visible } from '../terminal/output.js';
import { dollars } from '../terminal/turn.js';
import { wrapText } from '../terminal/width.js';
import type { Named } from './completion.js';
import type { ChatContext } from './context.js';
import { hang, type Page } from './page.js';
import { rewind } from './rewind.js';
import type { Changes } from './sender.js';
import { nextMode } from './status.js';

export interface Command extends Named {
  run(chat: ChatContext, argument: string): void | Promise<void>;
}

export const COMMANDS: readonly Command[] = [
  { name: 'help', description: 'List commands and keys', run: help },
  { name: 'model', hint: '[name]', description: 'Show or change the model', run: model },
  { name: 'mode', hint: '[mode]', description: 'Show or change the permission mode', run: mode },
  { name: 'cost', description: "Show the session's tokens and cost", run: cost },
  { name: 'title', hint: '[text]', description: "Show or change the session's title", run: title },
  {
    name: 'rewind',
    hint: '[turn]',
    description: 'Put files and conversation back to before a turn',
    run: rewind,
  },
  {
    name: 'deny',
    hint: '[why]',
    description: 'Turn down the request or question that waits',
    run: (chat, why) => chat.session.requests.deny(why),
  },
  { name: 'new', description: 'Start another session', run: (chat) => chat.startAnew() },
  { name: 'exit', description: 'Leave; the work goes on', run: (chat) => chat.leave() },
];

const KEYS: [string, string][] = [
  ['Enter', 'Send, also while it works'],
  ['Ctrl-J', 'New line; so are Alt-Enter, and \\ before Enter'],
  ['Esc', 'Interrupt the turn'],
  ['Up, Down', 'Earlier messages'],
  ['@path', 'Attach a file or an image'],
  ['Tab', 'Complete a file, a command or a skill'],
  ['Shift-Tab', 'Go round default, acceptEdits and plan'],
  ['Ctrl-C', 'Clear the line; twice, leave'],
  ['Ctrl-D', 'Leave; the work goes on'],
];
const USUAL_MODES = ['default', 'acceptEdits', 'plan'] as const;

export function cycleMode(chat: ChatContext): void {
  const at = USUAL_MODES.findIndex((usual) => usual === nextMode(chat));
  chat.sender.changes = { ...chat.sender.changes, mode: USUAL_MODES[(at + 1) % USUAL_MODES.length] };
}

function help({ page, project }: ChatContext): void {
  printPairs(
    page,
    COMMANDS.map(({ name, hint = '', description }) => [`/${name} ${hint}`, description]),
  );
  printPairs(page, KEYS);
  if (project?.skills.length) page.say(`Skills: ${project.skills.map(({ name }) => `/${name}`).join(' ')}`);
}

function printPairs(page: Page, pairs: [string, string][]): void {
  const width = Math.max(...pairs.map(([name]) => name.length)) + 2;
  page.printApart(
    pairs.flatMap(([name, text]) =>
      hang(
        page.colors.bold(name.padEnd(width)),
        ' '.repeat(width),
        wrapText(visible(text), page.columns - width),
      ),
    ),
  );
}

async function model(chat: ChatContext, name: string): Promise<void> {
  if (name !== '') return change(chat, { model: name }, `The model is ${name}`);
  const current =
    chat.sender.changes.model ?? chat.session.detail?.model ?? "the settings', or one whose key is set";
  chat.page.say(`The model is ${current}. To change it: /model PROVIDER/NAME, or an alias such as sonnet`);
}

async function mode(chat: ChatContext, name: string): Promise<void> {
  if (name !== '') return change(chat, { mode: parseMode(name) }, `The mode is ${parseMode(name)}`);
  const modes = MODES.filter((one) => one !== 'bubble');
  chat.page.say(`The mode is ${nextMode(chat)}. The modes are ${modes.join(', ')}.`);
}

async function change(
  { client, sender, session, page }: ChatContext,
  changes: Pick<Changes, 'model' | 'mode'>,
  said: string,
): Promise<void> {
  const { cwd, defaultCwd, env, pool, host, settingsFile, trust, restricted } = sender.flags;
  // A listing refuses a model or a mode as a turn would, so a mistake shows now and not with the next message.
  await client.tools.list({
    cwd,
    defaultCwd,
    env,
    pool,
    host,
    settingsFile,
    trust,
    restricted,
    ...changes,
    session: session.id,
    external: 'none',
  });
  sender.changes = { ...sender.changes, ...changes };
  page.say(
    `${said} from your next message on.${session.isWorking ? ' The running turn keeps its own; Esc ends it.' : ''}`,
  );
}

async function cost({ session, page }: ChatContext): Promise<void> {
  const detail = await session.read();
  if (!detail?.usage.tokens) return page.say('This session has used no tokens.');
  const { tokens, cost: spent } = detail.usage;
  const price = spent === undefined ? 'no price is known' : dollars(spent);
  const partly = spent !== undefined && detail.costIsPartial ? ', without the models that have no price' : '';
  page.say(`This session and its sub-agents: ${tokens.toLocaleString('en-US')} tokens, ${price}${partly}.`);
}

async function title({ client, session, page }: ChatContext, text: string): Promise<void> {
  if (!(await session.read())) throw new InputError('The session begins with your first message.');
  if (text !== '') await client.sessions.rename(session.id, text);
  await session.refresh();
  page.say(`Session ${session.id}: ${session.detail?.title ?? 'no title'}`);
}
