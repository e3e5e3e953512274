import { viewArtifact } from '../artifacts/view.js';
import type { ExportRecord } from '../contract/session-actions.js';
import { attachmentsIn } from '../models/messages.js';
import { artifactsOf, findArtifact } from '../store/artifacts.js';
import { withAttachments } from '../store/attachments.js';
import { fromJson } from '../store/json.js';
import { metadataOf } from '../store/metadata.js';
import { readNotes } from '../store/notes.js';
import { childrenOf } from '../store/session-trees.js';
import { getSession, type Session } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import { messageRows, userMessage, withResults } from '../store/transcript.js';
import { turnOutcomes } from '../store/turn-lookups.js';

export async function* exportSession(db: Db, session: Session): AsyncGenerator<ExportRecord> {
  const { id, cwd } = session;
  yield {
    type: 'session',
    id,
    parent: session.parentId ?? undefined,
    label: fromJson(session.label),
    cwd,
    model: session.model ?? undefined,
    metadata: await metadataOf(db, session),
    createdAt: new Date(session.createdAt).toISOString(),
  };
  yield* exportTurns(db, id);
  for (const { sender, text, attachments: heads } of await readNotes(db, id)) {
    const attachments = heads && attachmentsIn(await withAttachments(db, id, userMessage([], heads)));
    yield { type: 'note', sender, text, attachments };
  }
  for (const head of await artifactsOf(db, id)) {
    const artifact = await findArtifact(db, head.id);
    if (artifact) yield { type: 'artifact', ...viewArtifact(artifact) };
  }
  for (const agent of await childrenOf(db, id))
    yield { type: 'agent', session: agent.id, label: fromJson(agent.label) };
  // A session that was deleted meanwhile must not pass for a short one.
  await getSession(db, id);
  yield { type: 'end' };
}

async function* exportTurns(db: Db, sessionId: string): AsyncGenerator<ExportRecord> {
  const turns = await turnOutcomes(db, sessionId);
  const rows = messageRows(db, sessionId);
  let row = await rows.next();
  for (const { id, position, status, createdAt, ending, metadataId } of turns) {
    yield {
      type: 'turn',
      id,
      number: position,
      status,
      createdAt: new Date(createdAt).toISOString(),
      metadata: await metadataOf(db, { metadataId }),
      ...fromJson(ending),
    };
    for (; !row.done && row.value.turnId === id; row = await rows.next())
      yield {
        type: 'message',
        turn: id,
        byPerson: row.value.byPerson === 1,
        message: await withAttachments(db, sessionId, await withResults(db, row.value)),
      };
  }
}
