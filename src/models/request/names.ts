import { createHash } from 'node:crypto';

/** OpenAI's limit, which is the stricter one. */
const MAX_ID_LENGTH = 40;

export function isAcceptable(name: string, maxLength: number = MAX_ID_LENGTH): boolean {
  return name.length <= maxLength && /^[\w-]+$/.test(name);
}

/** The name itself if the API takes it, or else an alias that is the same in every request. */
export function aliasOf(name: string, maxLength: number): string {
  if (isAcceptable(name, maxLength)) return name;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${name.replace(/[^\w-]/g, '_').slice(0, maxLength - hash.length - 1)}_${hash}`;
}

/**
 * Returns a function that gives each call of a transcript, in order, a valid id that no earlier call has.
 * An id depends only on the calls before it, so a longer transcript keeps its earlier bytes.
 */
export function createIdAssigner(): (id: string) => string {
  const taken = new Set<string>();
  return (id) => {
    let assigned = aliasOf(id, MAX_ID_LENGTH);
    for (let suffix = taken.size; taken.has(assigned); suffix += 1)
      assigned = aliasOf(`${id}_${suffix}`, MAX_ID_LENGTH);
    taken.add(assigned);
    return assigned;
  };
}
