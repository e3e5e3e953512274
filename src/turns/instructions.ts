// Gives a session's model its instructions. Those for the start end the system prompt. Whatever applies later joins
// the end of the conversation, which leaves the provider's cached prefix as it is, and stays through a summary.
import { compose, roomOf, type InstructionRecord } from '../instructions/compose.js';
import { loadFileInstructions, loadStartInstructions, type Instructions } from '../instructions/load.js';
import { describeSkips, type Skip } from '../instructions/skips.js';
import { contextWithoutGrants, settingsRequest, type TurnScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { loadDocument, savePlainDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { getSession, updateSession } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { Profile } from '../store/tables/sessions.js';
import { transcriptLength, userText } from '../store/transcript.js';
import { digest } from '../text/ids.js';

const OPENING = 'Follow these instruction files. Where two conflict, the more specific one holds.';
const LATER = 'More instruction files apply from here on. Follow them.';

export interface Delivery {
  text: string;
  record: InstructionRecord;
  notices: string[];
}

/** For a session's first request. */
export async function firstInstructions(service: Service, scope: TurnScope): Promise<Delivery> {
  const { session, settings } = scope;
  const { files, skips } = loadStartInstructions(...circumstances(service, scope));
  const { sections, given, cuts } = compose(files, [], roomOf(settings.options));
  const { told, notices } = tellOnce([...skips, ...cuts], await toldAbove(service.store.db, scope));
  return {
    text: sections.length > 0 ? [OPENING, ...sections.map(({ text }) => text)].join('\n\n') : '',
    record: { workspace: session.workspace, given, laterChars: 0, told },
    notices,
  };
}

/** The stored profile, with the instructions that have come to apply since it was made. */
export async function withLaterInstructions(
  service: Service,
  scope: TurnScope,
  profile: Profile,
): Promise<Profile> {
  // At a session's first request, the profile has only just been made.
  if (scope.session.profile === null) return profile;
  const delivery = laterInstructions(service, scope, profile.instructions);
  if (!delivery) return profile;
  const { text, record, notices } = delivery;
  const { id } = scope.session;
  return service.store.write(
    async (tx) => {
      const { profile: hash } = await getSession(tx.db, id);
      const current = hash === null ? profile : await loadDocument(tx.db, hash);
      // Another attempt at this step was first.
      if (JSON.stringify(current.instructions) !== JSON.stringify(profile.instructions)) return current;
      const arrival = { position: await transcriptLength(tx.db, id), message: userText([text]) };
      const arrivals = [...(current.arrivals ?? []), ...(text ? [arrival] : [])];
      const next: Profile = { ...current, arrivals, instructions: record };
      await updateSession(tx, id, { profile: await savePlainDocument(tx, next) });
      for (const notice of notices) await emit(tx, scope, { type: 'notice', text: notice });
      return next;
    },
    { session: id },
  );
}

function laterInstructions(
  service: Service,
  scope: TurnScope,
  record: InstructionRecord = { workspace: '', given: [], laterChars: 0, told: [] },
): Delivery | undefined {
  const { workspace } = scope.session;
  const { files, skips } = loadDue(service, scope, record);
  const room = roomOf(scope.settings.options) - record.laterChars;
  const { sections, given, cuts } = compose(files, record.given, room);
  const { told, notices } = tellOnce([...skips, ...cuts], record.told);
  if (sections.length + notices.length === 0 && record.workspace === workspace) return undefined;
  const laterChars = sections.reduce((sum, { chars }) => sum + chars, record.laterChars);
  return {
    text: sections.length > 0 ? [LATER, ...sections.map(({ text }) => text)].join('\n\n') : '',
    record: { workspace, given, laterChars, told },
    notices,
  };
}

/** The files for the start are read again when a turn begins and when the session moves, so edits and trust count. */
function loadDue(
  service: Service,
  scope: TurnScope,
  record: InstructionRecord,
): Pick<Instructions, 'files' | 'skips'> {
  const { opened } = scope.state;
  const isStart = opened === undefined || record.workspace !== scope.session.workspace;
  const paths = opened?.paths ?? [];
  if (!isStart && paths.length === 0) return { files: [], skips: [] };
  const [permissionContext, env] = circumstances(service, scope);
  const start = isStart ? loadStartInstructions(permissionContext, env) : undefined;
  const forFiles = paths.length > 0 ? loadFileInstructions(permissionContext, env, paths) : undefined;
  // An agent that edits such a file would otherwise be sent it again after every edit.
  const unseen = forFiles?.files.filter((file) => !record.given.some(({ id }) => id === file.id)) ?? [];
  return {
    files: [...(start?.files ?? []), ...unseen],
    skips: [...(start?.skips ?? []), ...(forFiles?.skips ?? [])],
  };
}

function circumstances(service: Service, scope: TurnScope): Parameters<typeof loadStartInstructions> {
  const { env } = settingsRequest(service, scope.session.workspace, scope.request.flags, scope.submitted);
  return [contextWithoutGrants(service.home, scope), env];
}

function tellOnce(skips: readonly Skip[], earlier: readonly string[]): { told: string[]; notices: string[] } {
  const keyOf = ({ path, reason }: Skip): string => digest(`${path} ${reason}`).slice(0, 12);
  const known = new Set(earlier);
  const untold = skips.filter((skip) => !known.has(keyOf(skip)));
  return { told: [...new Set([...earlier, ...untold.map(keyOf)])], notices: describeSkips(untold) };
}

/** A sub-agent does not repeat its parent's notices. */
async function toldAbove(db: Db, { session }: TurnScope): Promise<string[]> {
  const profile = session.parentId === null ? null : (await getSession(db, session.parentId)).profile;
  return profile === null ? [] : ((await loadDocument(db, profile)).instructions?.told ?? []);
}
