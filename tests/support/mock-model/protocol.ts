import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Answer, Failure, MockCall, MockRequest, MockUsage } from './script.js';

export const MOCK_KEY = 'mock-key';

/** A stream's text, split where a script may pause or break it. */
export interface Frames {
  start: string;
  blocks: string[];
  end: string;
}

export interface Accepted {
  request: Omit<MockRequest, 'headers' | 'body'>;
  render(answer: Answer, usage: MockUsage): Frames;
}

export interface Protocol {
  /** Each check throws a Rejection. */
  checkKey(headers: IncomingHttpHeaders): void;
  accept(body: unknown): Accepted;
  tooLong(tokens: number, window: number): Failure;
  errorBody(failure: Failure): unknown;
  errorFrame(type: string, message: string): string;
}

export class Rejection extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function reject(message: string, code?: string): never {
  throw new Rejection({ status: 400, message, code });
}

export function randomId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}

export function argumentsOf(call: MockCall): string {
  return call.rawInput ?? JSON.stringify(call.input);
}

/** Up to three pieces, cut with no regard for words or JSON tokens. */
export function fragment(text: string): string[] {
  const size = Math.ceil(text.length / 3);
  return [text.slice(0, size), text.slice(size, 2 * size), text.slice(2 * size)].filter(Boolean);
}
