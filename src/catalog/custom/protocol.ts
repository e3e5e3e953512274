// What a worker and a module's process say to each other.
import type { ToolErrorKind } from '../../errors/tool-error.js';
import type { CustomToolDescriptor, ModuleSource } from '../../runtime/catalog-record.js';
import type { CallJournal, ToolContext } from '../../tools/context.js';
import type { Question, Subject } from './answer.js';

export interface Loaded extends Required<Pick<ModuleSource, 'sources' | 'compiled'>> {
  tools: CustomToolDescriptor[];
  /** The project's other files that it imports, which Node loads itself. */
  others: string[];
}

/** The parts of a context that are data. */
export type CallFacts = Pick<
  ToolContext,
  'idempotencyKey' | 'attempt' | 'env' | 'approved' | 'approvedBy' | 'answers' | 'caller' | 'outputs'
> &
  Omit<CallJournal, 'recordIntent'>;

export type Request =
  | { type: 'load'; source: ModuleSource }
  | { type: 'ask'; fingerprint: string; subject: Subject; question: Question }
  | { type: 'call'; fingerprint: string; subject: Subject; facts: CallFacts };

/** To a call that is running. */
export type Notice = { type: 'abort'; reason: string } | { type: 'reply'; id: number; value?: string };

/** From a call that is running. The values are JSON. */
export type Need =
  | { type: 'progress'; update: string }
  | { type: 'recordIntent'; id: number; intent: string }
  | { type: 'waitForEvent'; id: number; name: string; timeoutMs: number }
  | { type: 'knownHash'; id: number; path: string };

export interface Answer {
  type: 'answer';
  value?: unknown;
  /** With `kind` if it is a ToolError. */
  error?: { message: string; kind?: ToolErrorKind };
  /** Something has gone wrong in the process, so it must not be used again. */
  isSpoiled: boolean;
}

/** A result's `data`, or why it is not JSON. */
export type PackedData = { json?: string } | { fault: string };

export const CHANGED = 'it has changed since the turn began, and the next turn gets the new version';
