// Which repositories an action concerns, and what each is asked. The others are not even cloned.
import { InputError } from '../../errors/input-error.js';
import { hasItems, itemInputs } from '../../store/items.js';
import type { JobAction } from '../../store/job-actions.js';
import { memberOf, reposOf } from '../../store/job-repos.js';
import { getJob, type Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { partsOf, type Part } from '../../store/parts.js';
import type { Db } from '../../store/store.js';
import { capped } from '../../text/clip.js';
import { globMatcher } from '../../tools/files/glob-pattern.js';
import type { MendInput } from '../mend/progress.js';
import { isNamed } from '../mend/request.js';
import type { RedoInput } from '../rebuild/redo.js';
import { planRevert, type RevertInput } from '../rebuild/revert.js';
import { selectItems } from '../rebuild/select.js';
import { parseKey } from './items.js';

export interface Share {
  member: Job;
  input: unknown;
}

export interface Shares {
  concerned: Share[];
  /** They had no items, and a sync looks whether they have some now. */
  relisted: Job[];
}

/** @throws {InputError} if the action names what no repository has, and {@link ConflictError} as one repository would. */
export async function sharesOf(
  db: Db,
  parent: Job,
  kind: JobAction['kind'],
  input: unknown,
): Promise<Shares> {
  const members = await reposOf(db, parent.id);
  const begun = members.filter((member) => memberOf(member).isBegun);
  const those = async (isConcerned: (member: Job) => Promise<boolean>): Promise<Shares> => {
    const concerned: Share[] = [];
    for (const member of begun) if (await isConcerned(member)) concerned.push({ member, input });
    return { concerned, relisted: [] };
  };
  switch (kind) {
    case 'sync': {
      const relisted = members.filter((member) => member.status === 'completed' && !memberOf(member).isBegun);
      return { concerned: begun.map((member) => ({ member, input })), relisted };
    }
    case 'publish':
      return those(
        async ({ id }) => (await hasItems(db, id, ['succeeded'])) || (await partsOf(db, id)).length > 0,
      );
    case 'mend': {
      const { part: named } = input as MendInput;
      const isMeant = (part: Part): boolean =>
        named === undefined ? part.state === 'open' : isNamed(part, named);
      return those(async ({ id }) => (await partsOf(db, id)).some(isMeant));
    }
    case 'revert':
      if ((input as RevertInput).denial !== undefined)
        return those(({ id }) => hasItems(db, id, ['succeeded', 'unchanged']));
      return { concerned: await toRevert(db, parent, members, input as RevertInput), relisted: [] };
    case 'redo':
      return { concerned: await toRedo(db, parent, begun, input as RedoInput), relisted: [] };
  }
}

/** Each member's own keys, by its id. */
async function keysByRepo(db: Db, parent: Job, shown: readonly string[]): Promise<Map<string, string[]>> {
  const keys = new Map<string, string[]>();
  for (const key of shown) {
    const named = await parseKey(db, parent, key);
    if (!named) throw new InputError(`Job ${parent.id} has no item ${JSON.stringify(capped(key, 200))}.`);
    keys.set(named.jobId, [...(keys.get(named.jobId) ?? []), named.key]);
  }
  return keys;
}

async function toRevert(db: Db, parent: Job, members: readonly Job[], input: RevertInput): Promise<Share[]> {
  const keys = await keysByRepo(db, parent, input.items);
  const shares = members.flatMap((member) => {
    const items = keys.get(member.id);
    return items ? { member, input: { ...input, items } } : [];
  });
  for (const share of shares) await planRevert(db, share.member.id, share.input);
  return inOneRepo(shares, input);
}

async function toRedo(db: Db, parent: Job, begun: readonly Job[], input: RedoInput): Promise<Share[]> {
  const { canary: size, items: source } = fromJson(parent.spec);
  if (input.canary && size === undefined) throw new InputError(`Job ${parent.id} has no \`canary\`.`);
  const names = begun.map((member) => memberOf(member).name);
  const choices = (input.only ?? []).map((written) => readChoice(written, source ? names : []));
  const unmatched = new Set(choices);
  const named = await keysByRepo(db, parent, input.items ?? []);
  for (const [id, items] of named) await selectItems(db, await getJob(db, id), { items });
  const shares: Share[] = [];
  for (const member of begun) {
    const { name, first = Infinity } = memberOf(member);
    const here = choices.filter(({ inRepo }) => inRepo(name));
    const keys = here.length === 0 ? [] : (await itemInputs(db, member.id)).map(({ key }) => fromJson(key));
    const matched = here.filter(({ matches }) => keys.some(matches));
    for (const choice of matched) unmatched.delete(choice);
    const own = {
      items: named.get(member.id),
      only: matched.map(({ glob }) => glob),
      unchanged: input.unchanged && (await hasItems(db, member.id, ['unchanged'])),
      canary:
        input.canary &&
        (first <= Number(size) || (!parent.canaryPassed && (await hasItems(db, member.id, ['succeeded'])))),
    };
    if (own.items || own.only.length > 0 || own.unchanged || own.canary)
      shares.push({ member, input: { ...input, ...own } });
  }
  const [missed] = unmatched;
  if (missed)
    throw new InputError(
      `No item of job ${parent.id} matches ${JSON.stringify(capped(missed.written, 200))}.${source ? ' Write REPO:ITEM, or either alone; each may be a glob.' : ''} A repository that could not be opened needs a plain retry.`,
    );
  if (shares.length > 0) return inOneRepo(shares, input);
  if (input.canary) throw new InputError("None of the canary's items has run yet.");
  throw new InputError(
    input.unchanged
      ? `Job ${parent.id} has no unchanged items.`
      : 'Say what to redo: `only`, `unchanged` or `canary`.',
  );
}

interface Choice {
  written: string;
  /** For the repository's own keys. */
  glob: string;
  inRepo(name: string): boolean;
  matches(key: string): boolean;
}

/** `api:src/**` means those items of that repository, `api` all of its items, and `src/**` those of every one. */
function readChoice(written: string, names: readonly string[]): Choice {
  const [, head = '', tail = ''] = /^([^:]+):(.+)$/s.exec(written) ?? [];
  const inRepo = head === '' ? () => false : keyMatcher(head);
  if (names.some(inRepo)) return { written, glob: tail, inRepo, matches: keyMatcher(tail) };
  if (names.includes(written))
    return { written, glob: '**', inRepo: (name) => name === written, matches: keyMatcher('**') };
  return { written, glob: written, inRepo: () => true, matches: keyMatcher(written) };
}

/** A key need not be a valid glob, so it is compared first. */
function keyMatcher(glob: string): (key: string) => boolean {
  let matches: ((key: string) => boolean) | undefined;
  return (key) => key === glob || (matches ??= globMatcher(glob, true))(key);
}

function inOneRepo(shares: Share[], { dropCommits = [] }: { dropCommits?: string[] }): Share[] {
  if (dropCommits.length === 0 || shares.length === 1) return shares;
  throw new InputError('A commit to drop is in one repository, so name only items of that one.');
}
