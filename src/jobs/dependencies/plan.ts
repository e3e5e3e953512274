// From the `dependsOn` column to an order in which every item comes after those that it needs.
import type { JobItem, JobSpec } from '../../config/job-spec.js';
import { InputError } from '../../errors/input-error.js';
import { capped } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';
import { nearNames } from '../../text/near-names.js';
import { columnName } from '../sources/rows.js';
import { readCell } from './cell.js';

export interface Plan {
  /** In their own order, except that what an item needs is moved ahead of it. So the first N need no later one. */
  items: readonly JobItem[];
  /** For each of those, the positions that it needs. Empty without `dependsOn`. */
  needs: readonly (readonly number[])[];
}

/** The job's present items, when more are added. They have the positions up to `total`. */
export interface Earlier {
  total: number;
  positions: ReadonlyMap<string, number>;
}

export const MOST_DEPENDENCIES = 5_000_000;
const MOST_FAULTS = 10;
const MOST_IN_A_PATH = 20;

/** Takes time in proportion to the items and their dependencies. @throws {InputError} for a cycle, or an unknown name. */
export function planItems(
  spec: Pick<JobSpec, 'items' | 'trial'>,
  items: readonly JobItem[],
  earlier?: Earlier,
): Plan {
  const column = spec.items?.dependsOn;
  if (column === undefined) return { items, needs: [] };
  const edges = readEdges(column, items, earlier);
  if (spec.trial && edges.some((needs) => needs.length > 0))
    throw new InputError('A trial lands nothing, so it can try only items that depend on no other.');
  const order = sort(edges, items);
  const positions = new Int32Array(items.length);
  for (const [place, index] of order.entries()) positions[index] = (earlier?.total ?? 0) + place + 1;
  return {
    items: order.map((index) => items[index]!),
    needs: order.map((index) => edges[index]!.map((need) => (need < 0 ? -need : positions[need]!))),
  };
}

/** For each item, the indexes that it needs. An earlier item is minus its position. */
function readEdges(column: string, items: readonly JobItem[], earlier?: Earlier): number[][] {
  const heading = findHeading(column, items, earlier !== undefined);
  const indexes = new Map<string, number>();
  for (const [key, position] of earlier?.positions ?? []) indexes.set(key, -position);
  for (const [index, { key }] of items.entries()) indexes.set(key, index);
  const lookup = (key: string): number | undefined => indexes.get(key);
  const faults: string[] = [];
  let count = 0;
  const edges = items.map(({ key, columns = {} }) => {
    if (faults.length > MOST_FAULTS) return [];
    const cell = readCell(heading.map((name) => columns[name]).find(Boolean) ?? '', lookup);
    if (cell.kind === 'read') {
      if ((count += cell.needs.length) <= MOST_DEPENDENCIES) return cell.needs;
      throw new InputError(`The items have more than ${formatCount(MOST_DEPENDENCIES)} dependencies in all.`);
    }
    if (cell.kind === 'ambiguous') {
      const [one, other] = cell.readings.map((names) => capped(JSON.stringify(names), 300));
      faults.push(`${quote(key)} may depend on ${one} or on ${other}. Write one of those lists in its cell.`);
    } else {
      const [near] = faults.length < 3 ? nearNames(cell.names[0] ?? '', indexes.keys()) : [];
      const names = cell.names.slice(0, 3).map(quote).join(', ');
      const what = cell.names.length === 1 ? 'is not an item' : 'are not items';
      faults.push(
        `${quote(key)} depends on ${names}, which ${what}.${near ? ` Did you mean ${quote(near)}?` : ''}`,
      );
    }
    return [];
  });
  if (faults.length === 0) return edges;
  const shown = faults.length > MOST_FAULTS ? [...faults.slice(0, MOST_FAULTS), 'There are more.'] : faults;
  throw new InputError(`\`items.dependsOn\`: ${shown.join('\n')}`);
}

/** The column's spellings. Items that come through the API have their headings as they were given. */
function findHeading(column: string, items: readonly JobItem[], mayLack: boolean): string[] {
  const headings = new Set<string>();
  for (const { columns } of items) for (const name in columns) headings.add(name);
  const plain = (name: string): string => columnName(name).replaceAll('_', '');
  const found = [...headings].filter((name) => plain(name) === plain(column));
  if (found.length > 0 || mayLack) return found;
  const [near] = nearNames(column, headings);
  const known =
    headings.size > 0
      ? `Their columns are ${capped([...headings].join(', '), 500)}.`
      : 'They have no columns.';
  throw new InputError(
    `The items have no column ${quote(column)}, which \`items.dependsOn\` names. ${near ? `Did you mean ${near}?` : known}`,
  );
}

const [UNSEEN, ON_PATH, PLACED] = [0, 1, 2];

/** A depth-first search with its own stack, since a chain may be a million long. */
function sort(edges: readonly (readonly number[])[], items: readonly JobItem[]): number[] {
  const marks = new Uint8Array(edges.length);
  const followed = new Uint32Array(edges.length);
  const order: number[] = [];
  const path: number[] = [];
  const enter = (index: number): void => {
    if (marks[index] === ON_PATH) throw refuseCycle(path.slice(path.indexOf(index)), items);
    if (marks[index] !== UNSEEN) return;
    marks[index] = ON_PATH;
    path.push(index);
  };
  for (let first = 0; first < edges.length; first += 1) {
    enter(first);
    for (let last = path.at(-1); last !== undefined; last = path.at(-1)) {
      const next = edges[last]![followed[last]!++];
      if (next === undefined) {
        marks[last] = PLACED;
        order.push(path.pop()!);
      } else if (next >= 0) enter(next);
    }
  }
  return order;
}

function refuseCycle(cycle: readonly number[], items: readonly JobItem[]): InputError {
  const names = (indexes: readonly number[]): string[] => indexes.map((index) => quote(items[index]!.key));
  const half = MOST_IN_A_PATH / 2;
  const shown =
    cycle.length <= MOST_IN_A_PATH
      ? names(cycle)
      : [
          ...names(cycle.slice(0, half)),
          `(${countOf(cycle.length - MOST_IN_A_PATH, 'other')})`,
          ...names(cycle.slice(-half)),
        ];
  return new InputError(
    `\`items.dependsOn\` has a cycle, in which each item needs the next: ${[...shown, shown[0]].join(' → ')}. Remove one of these dependencies.`,
  );
}

function quote(key: string): string {
  return JSON.stringify(capped(key, 200));
}
