// A job creates its items' turns inside a transaction, which cannot wait for MCP servers to list their tools. So the
// external tools of such a turn are recorded later, when it opens.
import type { Environment } from '../config/home.js';
import type { CatalogSnapshot } from '../runtime/catalog-record.js';
import type { Service } from '../runtime/service.js';
import { loadDocument, saveDocument } from '../store/documents.js';
import { emit } from '../store/events.js';
import { fromJson } from '../store/json.js';
import { getSession } from '../store/sessions.js';
import { getTurn, updateTurn, type Turn } from '../store/turns.js';
import { findIdleGuards, otherToolsOf } from './check-guards.js';
import { lacksRecord, withExternalTools } from './record.js';
import { sourcesOf } from './sources.js';

/** In a worker, records the external tools of a turn that has none yet. If two attempts race, the first write wins. */
export async function ensureRecord(service: Service, turn: Turn, env: Environment): Promise<Turn> {
  const { store } = service;
  const sources = sourcesOf(service);
  if (!sources || turn.phase !== 'opening' || turn.settings === null) return turn;
  const fixed = await loadDocument(store.db, turn.settings);
  if (!lacksRecord(fixed) || fromJson(turn.request).operator) return turn;
  const settings = closeExposed(service, await withExternalTools(sources, fixed, env));
  return store.write(
    async (tx) => {
      const current = await getTurn(tx.db, turn.id);
      if (current.settings !== turn.settings) return { ...turn, settings: current.settings };
      const hash = await saveDocument(tx, settings);
      await updateTurn(tx, turn.id, { settings: hash });
      const session = await getSession(tx.db, turn.sessionId);
      for (const text of settings.notices.slice(fixed.notices.length))
        await emit(tx, { session, turn }, { type: 'notice', text });
      return { ...turn, settings: hash };
    },
    { session: turn.sessionId },
  );
}

/** It is too late to refuse the turn, so a tool whose policy has a mistake is denied. */
function closeExposed(service: Service, settings: CatalogSnapshot): CatalogSnapshot {
  const idle = findIdleGuards(settings, otherToolsOf(service));
  const denials = idle.flatMap(({ rule: { source }, exposes }) =>
    exposes === undefined ? [] : { text: exposes, behavior: 'deny' as const, source },
  );
  const news = idle
    .map(({ message, exposes }) => (exposes ? `${message} Meanwhile ${exposes} is denied.` : message))
    .filter((text) => !settings.notices.includes(text));
  return { ...settings, rules: [...settings.rules, ...denials], notices: [...settings.notices, ...news] };
}
