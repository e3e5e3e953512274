// An approved edit writes nothing if its file has changed since the diff was made. People are told so, early and after.
import { z } from 'zod';
import { ToolError } from '../errors/tool-error.js';
import { askHost, defineHostRequest, GLANCE_MS, unlessAway } from '../hosts/requests.js';
import type { Service } from '../runtime/service.js';
import { pinnedAmong } from '../store/approvals.js';
import { fromJson } from '../store/json.js';
import type { ApprovalRequest } from '../store/tables/approvals.js';
import type { CallResult } from '../tools/call.js';
import { takeSnapshot } from '../tools/files/snapshot.js';

/** Of a larger group, only the results tell. */
const MOST_CHECKED = 1000;

interface Pin {
  path: string;
  /** Null if there was no file. */
  hash: string | null;
}

/** As the file tools write it, and as `sed -i` does. */
const filePin = z.union([
  z
    .object({ realPath: z.string(), hash: z.string().nullable() })
    .transform(({ realPath, hash }): Pin => ({ path: realPath, hash })),
  z
    .object({ path: z.string(), expectedHash: z.string() })
    .transform(({ path, expectedHash }): Pin => ({ path, hash: expectedHash })),
]);

function pinOf({ preview }: ApprovalRequest): Pin | undefined {
  return filePin.safeParse(preview?.pinned).data;
}

/** Answers with the ids of those whose files have changed. */
export const findChangedFiles = defineHostRequest(
  'findChangedFiles',
  async (_, pins: (Pin & { id: string })[]) => {
    const hashes = new Map<string, string | null | undefined>();
    for (const { path } of pins) if (!hashes.has(path)) hashes.set(path, await hashOf(path));
    return pins.filter(({ path, hash }) => ![hash, undefined].includes(hashes.get(path))).map(({ id }) => id);
  },
);

/** Undefined if it cannot be told. The call itself looks again, and reports why. */
function hashOf(path: string): Promise<string | null | undefined> {
  return takeSnapshot(path).then(
    (snapshot) => snapshot?.hash ?? null,
    (error: unknown) => (error instanceof ToolError ? 'no longer a regular file' : undefined),
  );
}

/** The changed file, by the id of its waiting request. Nothing is known of a host that is away. */
export async function findOutdated(
  service: Service,
  requests: { id: string }[],
): Promise<Map<string, string>> {
  const ids = requests.slice(0, MOST_CHECKED).map(({ id }) => id);
  const rows = ids.length === 0 ? [] : await pinnedAmong(service.store.db, ids);
  const pins = rows.flatMap(({ id, host, request }) => {
    const pin = pinOf(fromJson(request));
    return pin ? [{ id, host, ...pin }] : [];
  });
  const ask = (host: string): Promise<string[]> => {
    const own = pins.filter((pin) => pin.host === host);
    return unlessAway(askHost(service, host, findChangedFiles, own, { timeoutMs: GLANCE_MS }), () => []);
  };
  const changed = new Set((await Promise.all([...new Set(pins.map(({ host }) => host))].map(ask))).flat());
  return new Map(pins.filter(({ id }) => changed.has(id)).map(({ id, path }) => [id, path]));
}

/** The file, if the call failed because that had changed. */
export function outdatedIn(request: ApprovalRequest, result: CallResult | undefined): string | undefined {
  const error = result?.errorKind === 'failed' && typeof result.content === 'string' ? result.content : '';
  return error.includes('has changed since') ? pinOf(request)?.path : undefined;
}
