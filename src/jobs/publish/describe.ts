// Gathers what a part's text says.
import { verifyOf } from '../../config/job-steps.js';
import { maskFor } from '../../processes/mask.js';
import { findItem, itemId } from '../../store/items.js';
import { fromJson } from '../../store/json.js';
import { usageOfItems } from '../../store/parts.js';
import type { PartContents } from '../../store/tables/parts.js';
import { countOf } from '../../text/count.js';
import { itemsOf, type Draft } from './progress.js';
import type { Publisher } from './publisher.js';
import { markOf } from './survey.js';
import { bodyOf, titleOf } from './text.js';

export interface PartText {
  title: string;
  body: string;
}

export function checksOf({ scope: { spec }, options }: Publisher): PartContents['checks'] {
  return { verify: verifyOf(spec), [options.skipFinalVerify ? 'skipped' : 'finalVerify']: spec.finalVerify };
}

/** They name only parts, whose names are harmless in Markdown. */
export function notesOn(draft: Draft, { options: { maxFiles = Infinity } }: Publisher): string[] {
  return [
    ...(draft.files > maxFiles
      ? [
          `It has ${countOf(draft.files, 'file')}, more than the ${maxFiles} that were asked for. An item is never split, nor parted from those that it needs or was published with.`,
        ]
      : []),
    ...draft.joins,
    ...(draft.isOnTarget
      ? ['It starts from the target branch, since it needs changes that have been merged.']
      : []),
  ];
}

/** `contents` is what has been pushed, if that is this draft. */
export async function describePart(
  publisher: Publisher,
  draft: Draft,
  id: string,
  contents?: PartContents,
): Promise<PartText> {
  const { store, scope, options, shell, forgeEnv } = publisher;
  const ids = itemsOf(draft).map((position) => itemId(scope.job.id, position));
  const items: string[] = [];
  for (const item of ids) items.push(fromJson((await findItem(store.db, item))?.key ?? null) ?? item);
  const facts = {
    ...draft,
    job: { id: scope.job.parentId ?? scope.job.id, name: scope.spec.name },
    items,
    commits: draft.changes.flatMap(({ subject }) => subject ?? []),
    notes: notesOn(draft, publisher),
    checks: contents?.checks ?? checksOf(publisher),
    head: contents?.head,
    usage: await usageOfItems(store.db, ids),
  };
  const mask = maskFor(shell, forgeEnv);
  return { title: mask.text(titleOf(facts, options.title)), body: mask.text(bodyOf(facts, markOf(id))) };
}
