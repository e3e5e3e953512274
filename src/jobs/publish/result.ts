// What publishing did, or would do, as facts and in words.
import type { PublishResult } from '../../contract/parts.js';
import { findToken } from '../../forges/tokens.js';
import { fromJson } from '../../store/json.js';
import { partId, type Part } from '../../store/parts.js';
import { countOf } from '../../text/count.js';
import type { ActionOutcome } from '../actions/queue.js';
import { build } from './build.js';
import { describePart, notesOn } from './describe.js';
import type { Plan } from './plan.js';
import { failed, itemsOf, type Draft, type Progress } from './progress.js';
import type { Publisher } from './publisher.js';

type Entry = PublishResult['parts'][number];

/** The summary is shown wherever the job is. */
const MOST_LISTED = 50;

const WOULD: Partial<Record<Entry['outcome'], string>> = {
  created: 'to create',
  updated: 'to update',
  withdrawn: 'to withdraw',
  failed: 'cannot be published',
};

export function conclude(publisher: Publisher, progress: Progress, parts: Part[]): ActionOutcome {
  const entries = progress.drafts.flatMap((draft) => entryOf(publisher, draft, parts) ?? []);
  return outcomeOf(publisher, progress, entries, parts);
}

/** Builds each part, to see what would become of it, and runs no check. */
export async function preview(publisher: Publisher, { progress, parts }: Plan): Promise<ActionOutcome> {
  const entries: Entry[] = [];
  for (const draft of progress.drafts) {
    const part = parts.find(({ name }) => fromJson(name) === draft.name);
    const built = await build(publisher.place, progress, draft, {
      branch: publisher.branchOf(draft.name),
      part,
    });
    const isPublished = part !== undefined && part.state !== 'unpublished';
    if (built.kind === 'empty' && !isPublished) continue;
    const outcomes = {
      push: isPublished ? 'updated' : 'created',
      empty: 'withdrawn',
      unchanged: progress.destination.forge && part?.number === null ? 'created' : 'unchanged',
    } as const;
    const ended =
      built.kind === 'stuck' ? failed(draft, built.problem) : { ...draft, outcome: outcomes[built.kind] };
    const id = part?.id ?? partId(publisher.scope.job.id, parts.length + entries.length + 1);
    const contents = built.kind === 'unchanged' && part ? fromJson(part.record).contents : undefined;
    const text = built.kind === 'empty' ? {} : await describePart(publisher, draft, id, contents);
    entries.push({ ...entryOf(publisher, ended, parts)!, ...text });
  }
  const { forge } = progress.destination;
  const lacksToken = forge && !findToken(forge, publisher.forgeEnv);
  const notes = [
    ...progress.notes,
    ...(lacksToken ? [`To publish, it needs a token for ${forge.site}.`] : []),
  ];
  return outcomeOf(publisher, { ...progress, notes }, entries, parts);
}

function entryOf(publisher: Publisher, draft: Draft, parts: Part[]): Entry | undefined {
  const { name, outcome, files, problem } = draft;
  const url = fromJson(parts.find((part) => fromJson(part.name) === name)?.url ?? null);
  const notes = [...notesOn(draft, publisher), ...draft.notes];
  return (
    outcome && {
      name,
      branch: publisher.branchOf(name),
      outcome,
      items: itemsOf(draft).length,
      files,
      url,
      problem,
      notes,
    }
  );
}

function outcomeOf({ scope }: Publisher, progress: Progress, drafted: Entry[], parts: Part[]): ActionOutcome {
  const ended = parts.flatMap((part): Entry[] => {
    const name = fromJson(part.name);
    if ((part.state !== 'merged' && part.state !== 'closed') || drafted.some((entry) => entry.name === name))
      return [];
    const files = fromJson(part.record).contents?.files ?? 0;
    const undo = part.number === null ? 'Its branch was deleted. Restore it' : 'Reopen its pull request';
    const notes = part.state === 'closed' ? [`${undo} to have its items published again.`] : [];
    const [branch, url, items] = [fromJson(part.branch), fromJson(part.url), fromJson(part.items).length];
    return [{ name, branch, outcome: part.state, items, files, url, notes }];
  });
  const { url: remote, target } = progress.destination;
  const dryRun = scope.input.dryRun ?? false;
  const result = { dryRun, remote, target, parts: [...drafted, ...ended], notes: progress.notes };
  const hasFailed = drafted.some(({ outcome }) => outcome === 'failed');
  return { status: hasFailed ? 'failed' : 'succeeded', summary: summarize(result), result };
}

function summarize({ dryRun, remote, target, parts, notes }: PublishResult): string {
  const say = ({ outcome }: Entry): string => (dryRun && WOULD[outcome]) || outcome;
  const counts = new Map<string, number>();
  for (const part of parts) counts.set(say(part), (counts.get(say(part)) ?? 0) + 1);
  const headline =
    parts.length === 0
      ? 'There is nothing to publish: the job has no change that the target lacks.'
      : `${countOf(parts.length, 'part')} for ${target} at ${remote}: ${[...counts].map(([word, count]) => `${count} ${word}`).join(', ')}.`;
  const listed = parts
    .toSorted((a, b) => Number(b.outcome === 'failed') - Number(a.outcome === 'failed'))
    .slice(0, MOST_LISTED);
  return [
    headline,
    ...listed.flatMap((part) => [
      `  ${part.name}: ${say(part)}, ${countOf(part.items, 'item')}, ${countOf(part.files, 'file')}, ${part.url ?? part.branch}`,
      ...[...(part.problem?.split('\n') ?? []), ...part.notes].map((line) => `    ${line}`),
    ]),
    ...(parts.length > listed.length ? [`  and ${parts.length - listed.length} more`] : []),
    ...notes,
    ...(dryRun
      ? [
          'This was a dry run: nothing was verified or pushed. Parts that fail without each other would be joined.',
        ]
      : []),
  ].join('\n');
}
