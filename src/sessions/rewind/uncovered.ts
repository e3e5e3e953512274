// Work of a session for which no checkpoint was taken at all.
import { writesFiles } from '../../checkpoints/writers.js';
import { userHome } from '../../config/home.js';
import { findRepository, realPath } from '../../config/project.js';
import type { Service } from '../../runtime/service.js';
import { callsThatRan, workStartedSince, type Checkpoint } from '../../store/checkpoints.js';
import { fromJson } from '../../store/json.js';
import type { Session } from '../../store/sessions.js';
import type { Turn } from '../../store/turns.js';
import { nameSome } from '../../text/clip.js';
import { isAlwaysReadOnly } from '../../tools/offered.js';

/** `turns` are the session's own, from the first that is asked about. */
export async function describeUncovered(
  service: Service,
  session: Session,
  turns: Turn[],
  checkpoints: Checkpoint[],
): Promise<string[]> {
  const { workspace } = session;
  if (checkpoints.length === 0 && !findRepository(realPath(workspace), realPath(userHome(service.env))))
    return [`Any change to files: ${workspace} is not in a git repository, so there are no checkpoints.`];
  const recorded = new Set(checkpoints.map(({ position }) => position));
  const bare: string[] = [];
  for (const turn of turns)
    if (!recorded.has(turn.position) && (await mayHaveWritten(service, turn)))
      bare.push(String(turn.position));
  const started = await workStartedSince(service.store.db, session, turns[0]?.createdAt ?? Date.now());
  const kinds: [string, string[]][] = [
    ['Anything changed by turns that have no checkpoint, such as those of exec', bare],
    ['What sub-agents did in worktrees of their own', started.folders],
    ['What jobs and scripts did', started.runs],
    ['Schedules, which go on', started.schedules],
  ];
  return kinds.flatMap(([what, names]) => (names.length > 0 ? `${what}: ${nameSome(names)}.` : []));
}

async function mayHaveWritten({ store, tools }: Service, turn: Turn): Promise<boolean> {
  const isModels = fromJson(turn.request).prompt !== undefined;
  return (await callsThatRan(store.db, turn.id)).some((call) => {
    const tool = tools.find(({ name }) => name === fromJson(call.name));
    // Had a model called a custom or MCP tool that writes, there would be a checkpoint.
    if (!tool) return !isModels;
    const { success, data: input } = tool.input.safeParse(fromJson(call.input).input);
    return success ? writesFiles(tool, input) : !isAlwaysReadOnly(tool);
  });
}
