// What turns wait for from other programs.
import type { Command } from 'commander';
import { parseJson } from '../../config/json-text.js';
import { readTuning } from '../../config/tuning.js';
import { connect } from '../connect.js';
import { readInput } from '../input.js';
import { printAnswer, printJson, printTable, wantsJson } from '../terminal/output.js';

export function addOutsideCommands(program: Command): void {
  program
    .command('client-calls')
    .description('list the open calls to client tools, or show one with its input and result')
    .argument('[id]')
    .option('--session <name>', 'only those of this session and its sub-agents')
    .option('--all', 'also those that have ended')
    .action(showClientCalls);

  program
    .command('send-event')
    .description('send an event that a custom tool waits for, or is going to')
    .argument('<session>')
    .argument('<name>')
    .argument('[data]', 'JSON, or - to read it from stdin')
    .option('--key <key>', 'makes sending twice harmless')
    .action(sendEvent);
}

async function showClientCalls(
  id: string | undefined,
  { session, all }: { session?: string; all?: boolean },
): Promise<void> {
  const { clientCalls } = await connect();
  if (id !== undefined) return printJson(await clientCalls.get(id));
  const calls = await clientCalls.list({ session, open: !all });
  if (wantsJson()) return printJson({ calls });
  printTable(
    ['CALL', 'SESSION', 'TOOL', 'STATUS', 'DEADLINE'],
    calls.map((call) => [call.id, call.session, call.tool, call.status, call.deadline]),
  );
}

async function sendEvent(
  session: string,
  name: string,
  given: string | undefined,
  { key }: { key?: string },
): Promise<void> {
  const text = given === '-' ? await readInput('-') : given;
  const data = text === undefined ? undefined : await parseJson(text, "The event's data", readTuning());
  const sent = await (await connect()).sessions.sendEvent(session, name, data, { key });
  printAnswer(
    sent,
    sent.delivered ? 'Delivered.' : 'No call waits for it now. It is kept for the next one that does.',
  );
}
