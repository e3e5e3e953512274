import { toJson } from '../json.js';
import type { Message } from '../messages.js';
import { callsOf, type Exchange, repairExchange } from './exchange.js';
import { createIdAssigner } from './names.js';

/** Gives one buffer for each exchange: its messages as JSON, with commas between them. */
export type TranscriptEncoder = (messages: readonly Message[]) => Buffer[];

interface Encoded {
  messages: Message[];
  ids: string[];
  bytes: Buffer;
}

const COMMA = Buffer.from(',');

/** Each step sends the whole transcript again, so an exchange is repaired and serialised only once. */
export function createTranscriptEncoder(
  maxNameLength: number,
  translate: (exchange: Exchange) => object[],
): TranscriptEncoder {
  const cache = new WeakMap<Message, Encoded>();

  function encode(messages: Message[], ids: string[]): Buffer {
    const [key] = messages;
    const known = key && cache.get(key);
    if (known && isSame(known.messages, messages) && isSame(known.ids, ids)) return known.bytes;
    const translated = translate(repairExchange(messages, ids, maxNameLength));
    const bytes = Buffer.from(translated.map(toJson).join(','));
    if (key) cache.set(key, { messages, ids, bytes });
    return bytes;
  }

  return (transcript) => {
    const assignId = createIdAssigner();
    return splitExchanges(transcript).map((messages) => {
      const ids: string[] = [];
      for (const message of messages) for (const call of callsOf(message)) ids.push(assignId(call.id));
      return encode(messages, ids);
    });
  };
}

/**
 * An assistant message joins the one before it only if that one has calls to be answered. Otherwise the
 * model was asked to go on in between, and leaving that out would change the history that it has signed.
 */
function splitExchanges(transcript: readonly Message[]): Message[][] {
  let current: Message[] = [];
  const exchanges = [current];
  let awaitsResults = false;
  for (const message of transcript) {
    if (message.role === 'assistant' && !awaitsResults) exchanges.push((current = []));
    current.push(message);
    awaitsResults = message.role === 'assistant' && (awaitsResults || callsOf(message).length > 0);
  }
  return exchanges;
}

function isSame<Item>(left: Item[], right: Item[]): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

/** A request's JSON, in pieces so that nothing is copied: `fields`, which must not be empty, and then `messages`. */
export function joinBody(fields: object, messages: Buffer[]): Buffer[] {
  const parts: Buffer[] = [Buffer.from(`${toJson(fields).slice(0, -1)},"messages":[`)];
  for (const bytes of messages) parts.push(bytes, COMMA);
  parts[parts.length - 1] = Buffer.from(']}');
  return parts;
}
