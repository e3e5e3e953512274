// `holdfast job patterns`, and the `--pattern` of `job revert` and `job retry`.
import type {
  HoldfastClient,
  JobPatterns,
  Pattern,
  PatternEdit,
  PatternVariation,
} from '../../client/index.js';
import { InputError } from '../../errors/input-error.js';
import { describeUse, shownPieces, shownValue, someValues } from '../../jobs/patterns/wording.js';
import { capped, nameSome } from '../../text/clip.js';
import { countOf, formatCount } from '../../text/count.js';
import { connect } from '../connect.js';
import { colorsFor, indent, print, printJson, tell, visible, wantsJson } from '../terminal/output.js';

const BRIEF = { values: 4, keys: 3, outliers: 20 };

export async function printPatterns(
  id: string,
  name: string | undefined,
  { after }: { after?: number },
): Promise<void> {
  const client = await connect();
  if (name !== undefined && name !== 'outliers') {
    const pattern = await findPattern(client, id, name);
    if (wantsJson()) return printJson(pattern);
    print(describePattern(pattern, 'Pattern', true));
    return print(pattern.items.map(({ key }) => `  ${line(key)}`).join('\n'));
  }
  const found = await client.jobs.patterns(id, { after });
  if (wantsJson()) return printJson(name ? { outliers: found.outliers, next: found.next } : found);
  if (found.items === 0)
    return tell(`No ${after ? 'later ' : ''}item of job ${id} has a change on its branch.`);
  if (name) print(describeOutliers(found, Infinity));
  else printOverview(id, found, after);
  if (found.next) tell(`More items have landed: holdfast job patterns ${id} --after ${found.next}`);
}

function printOverview(id: string, found: JobPatterns, after: number | undefined): void {
  const { items, patterns, outliers } = found;
  print(
    `${countOf(items, 'change')}: ${countOf(patterns.length, 'pattern')} and ${countOf(outliers.length, 'outlier')}.\n`,
  );
  for (const [at, pattern] of patterns.entries()) {
    const keys = pattern.items.map(({ key }) => line(key));
    print(`${describePattern(pattern, `Pattern ${at + 1}`, false)}\n  ${nameSome(keys, BRIEF.keys)}\n`);
  }
  if (outliers.length > 0) print(`${describeOutliers(found, BRIEF.outliers)}\n`);
  if (outliers.length > BRIEF.outliers)
    tell(`All outliers: holdfast job patterns ${id} outliers${after ? ` --after ${after}` : ''}`);
  if (patterns.length === 0) return;
  tell(`A pattern's items: holdfast job patterns ${id} ID`);
  tell(`To revert or redo them: holdfast job revert ${id} --pattern ID, or job retry`);
}

/** An id names exactly the items and changes that were shown with it, so nothing unseen is reverted. */
export async function findPattern(client: HoldfastClient, id: string, name: string): Promise<Pattern> {
  let after: number | undefined = 0;
  while (after !== undefined) {
    const { patterns, next }: JobPatterns = await client.jobs.patterns(id, { after });
    const pattern = patterns.find((one) => one.id === name);
    if (pattern) return pattern;
    after = next === undefined ? undefined : Number(next);
  }
  throw new InputError(
    `Job ${id} has no pattern with the id ${JSON.stringify(capped(name, 40))}. An id changes when the pattern's items do. To see today's: holdfast job patterns ${id}`,
  );
}

function describePattern({ id, items, edits, mixed }: Pattern, title: string, isWhole: boolean): string {
  const head = `${title} (id ${id}): ${countOf(items.length, 'item')}${mixed ? ', each with some of these edits' : ''}`;
  const lines = edits.flatMap((edit) => describeEdit(edit, items.length, isWhole));
  return [colorsFor(process.stdout).bold(head), indent(lines.join('\n'))].join('\n');
}

function describeEdit(edit: PatternEdit, total: number, isWhole: boolean): string[] {
  const [removed = '', added = ''] = [edit.removed, edit.added].map((pieces) =>
    shownPieces(pieces)
      .map(({ text }) => text)
      .join(''),
  );
  const notes = [
    describeUse(edit, total),
    ...edit.variations.flatMap((one) => describeVariation(one, isWhole)),
  ];
  return [...sides({ removed, added }), ...notes.map((note) => `    ${colorsFor(process.stdout).dim(note)}`)];
}

function describeVariation(variation: PatternVariation, isWhole: boolean): string[] {
  const { commonest, hidden, rarest } = someValues(variation, isWhole ? Infinity : BRIEF.values);
  const show = ({ text, items, example }: PatternVariation['values'][number]): string =>
    `${line(shownValue(text))} (${formatCount(items)}${isWhole ? `, as in ${line(example.key)}` : ''})`;
  const values = [
    ...commonest.map(show),
    ...(hidden > 0 ? [`[${formatCount(hidden)} more]`] : []),
    ...rarest.map(show),
  ];
  return isWhole
    ? [`${variation.name}:`, ...values.map((value) => `  ${value}`)]
    : [`${variation.name}: ${values.join('  ')}`];
}

function describeOutliers({ outliers }: JobPatterns, most: number): string {
  const lines = outliers
    .slice(0, most)
    .flatMap(({ key, note, example }) => [
      `  ${line(key)}: ${note}`,
      ...(example ? sides(example).map((side) => indent(side, '    ')) : []),
    ]);
  const rest = outliers.length > most ? [`  and ${formatCount(outliers.length - most)} more`] : [];
  const head = colorsFor(process.stdout).bold(`Outliers: ${countOf(outliers.length, 'item')}`);
  return [head, ...lines, ...rest].join('\n');
}

function sides({ removed, added }: PatternEdit['example']): string[] {
  const { red, green } = colorsFor(process.stdout);
  const side = (text: string, mark: string): string => indent(visible(text), mark);
  return [removed && red(side(removed, '- ')), added && green(side(added, '+ '))].filter(Boolean);
}

function line(text: string): string {
  return visible(text).replaceAll('\n', '\\n');
}
