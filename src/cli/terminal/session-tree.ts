import type { SessionView } from '../../contract/sessions.js';

const MOST_WAITS = 3;
/** Of too many siblings, those that need a look are shown. */
const URGENCY = ['failed', 'waiting', 'running', 'cancelled', 'completed', 'idle'];

/** A row for each session, with its agents below it. Past `most` siblings, one row counts the rest. */
export function treeRows(sessions: readonly SessionView[], most: number): string[][] {
  const children = new Map<string | undefined, SessionView[]>();
  for (const session of sessions) {
    const siblings = children.get(session.parent) ?? [];
    siblings.push(session);
    children.set(session.parent, siblings);
  }

  function below(parent: SessionView, margin: string): string[][] {
    const all = children.get(parent.id) ?? [];
    const rank = (session: SessionView): number => URGENCY.indexOf(stateOf(session));
    const ranked = all.length > most ? all.toSorted((a, b) => rank(a) - rank(b)) : all;
    const rest = ranked.slice(most);
    const rows = ranked.slice(0, most).flatMap((child, index) => {
      const isLast = index === all.length - 1;
      return [
        rowOf(child, margin + (isLast ? '└ ' : '├ ')),
        ...below(child, margin + (isLast ? '  ' : '│ ')),
      ];
    });
    return rest.length > 0 ? [...rows, [`${margin}└ ${rest.length} more`, '', '', '', tally(rest)]] : rows;
  }

  // A list that was narrowed may have an agent without its parent.
  const listed = new Set<string | undefined>(sessions.map(({ id }) => id));
  return sessions
    .filter(({ parent }) => !listed.has(parent))
    .flatMap((root) => [rowOf(root, ''), ...below(root, '')]);
}

function rowOf(session: SessionView, margin: string): string[] {
  const { id, turn = '', waitingFor, label, cwd } = session;
  const more = waitingFor.length > MOST_WAITS ? [`${waitingFor.length - MOST_WAITS} more`] : [];
  return [
    margin + id,
    stateOf(session),
    turn,
    [...waitingFor.slice(0, MOST_WAITS), ...more].join(', '),
    label ?? cwd,
  ];
}

function stateOf({ parent, outcome, status }: SessionView): string {
  return (parent === undefined ? undefined : outcome) ?? status;
}

function tally(sessions: readonly SessionView[]): string {
  const counts = URGENCY.map((state) => ({
    state,
    count: sessions.filter((one) => stateOf(one) === state).length,
  }));
  const parts = counts.filter(({ count }) => count > 0).map(({ state, count }) => `${count} ${state}`);
  return `${parts.join(', ')} (--all lists them)`;
}
