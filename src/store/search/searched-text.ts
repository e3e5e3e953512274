// What a search sees of a message. It is bounded, since it is indexed in the transaction of the step that wrote it.
import { stripVTControlCharacters } from 'node:util';
import { textOf, type AssistantBlock, type UserBlock } from '../../models/messages.js';
import { endOf, startOf } from '../../text/clip.js';
import type { CallResult } from '../../tools/call.js';
import { callsOfStep } from '../calls.js';
import { fromJson } from '../json.js';
import type { Db } from '../store.js';
import type { MessagesTable } from '../tables/sessions.js';

const MOST_OF_MESSAGE = 100_000;
/** Of a call's input, and of its result. */
const MOST_OF_CALL = 2000;

/** `known` are the results that open the message, if the caller has them. */
export async function searchedText(
  db: Db,
  row: MessagesTable,
  known?: readonly CallResult[],
): Promise<string> {
  const calls = known || row.resultsOf === null ? [] : await callsOfStep(db, row.turnId, row.resultsOf);
  const results = (known ?? calls.map(({ result }) => fromJson(result))).map((result) =>
    bothEnds(textOf(result?.content ?? ''), MOST_OF_CALL),
  );
  const blocks = fromJson(row.message).content.map(textOfBlock);
  return stripVTControlCharacters(bothEnds([...results, ...blocks].join('\n'), MOST_OF_MESSAGE));
}

function textOfBlock(block: UserBlock | AssistantBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'attachment') return block.name;
  return block.type === 'tool_use' ? bothEnds(stringsIn(block.input).join('\n'), MOST_OF_CALL) : '';
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

function bothEnds(text: string, most: number): string {
  return text.length <= most ? text : `${startOf(text, most / 2)}\n${endOf(text, most / 2)}`;
}
