// What the model is to do travels in the prompt, so that it needs to know nothing of who is asking.

export interface Plan {
  /** Unique to one agent. */
  id: string;
  calls: number;
  /** `$N` stands for the call's number, from 1. */
  command: string;
  /** What each result must hold to count as real, with `$N` likewise. */
  expect: string;
  leastBytes?: number;
  /** How long the model takes over each response. */
  latencyMs?: number;
}

export const LAST_WORDS = 'Done.';

export function promptFor(plan: Plan): string {
  return `Follow plan ${Buffer.from(JSON.stringify(plan)).toString('base64url')}.`;
}

export function planIn(text: string): Plan | undefined {
  const encoded = /Follow plan ([\w-]+)\./.exec(text)?.[1];
  return encoded ? (JSON.parse(Buffer.from(encoded, 'base64url').toString()) as Plan) : undefined;
}

export function numbered(text: string, call: number): string {
  return text.replaceAll('$N', String(call));
}
