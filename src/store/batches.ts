/** Well under any database's limit on parameters. */
const BATCH = 500;

export function* inBatches<T>(items: readonly T[], size: number = BATCH): Generator<T[]> {
  for (let from = 0; from < items.length; from += size) yield items.slice(from, from + size);
}
