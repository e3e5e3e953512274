import { basename } from 'node:path';
import type { SessionView } from '../../contract/sessions.js';
import { capped } from '../../text/clip.js';
import { countOf } from '../../text/count.js';
import { printTable } from './output.js';

const HEADINGS = ['SESSION', 'STATUS', 'ACTIVE', 'COST', 'FOLDER', 'TURN', 'WAITS FOR', 'TITLE'];
const MOST_WAITS = 3;
const LONGEST_FOLDER = 24;
/** A narrower terminal wraps the titles, rather than cut them to nothing. */
const SHORTEST_TITLE = 40;
/** Of too many siblings, those that need a look are shown. */
const URGENCY = ['failed', 'waiting', 'running', 'background', 'cancelled', 'completed', 'idle'];

/** Leaves out the columns that are empty, and at a terminal cuts the last to fit. */
export function printSessions(sessions: readonly SessionView[], mostSiblings: number): void {
  const rows = treeRows(sessions, mostSiblings);
  const last = HEADINGS.length - 1;
  const kept = [...HEADINGS.keys()].filter((column) => column < last && rows.some((row) => row[column]));
  const widthOf = (column: number): number =>
    [HEADINGS, ...rows].reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0) + 2;
  const used = kept.reduce((sum, column) => sum + widthOf(column), 0);
  const room = Math.max(SHORTEST_TITLE, (process.stdout.columns || Infinity) - used);
  const fit = (row: string[]): string[] => [
    ...kept.map((column) => row[column] ?? ''),
    capped(row[last] ?? '', room),
  ];
  printTable(fit(HEADINGS), rows.map(fit));
}

/** A row for each session, with its agents below it. Past `most` siblings, one row counts the rest. */
function treeRows(sessions: readonly SessionView[], most: number): string[][] {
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
    return rest.length > 0 ? [...rows, noteRow(`${margin}└ ${rest.length} more`, tally(rest))] : rows;
  }

  // A list that was narrowed may have an agent without its parent.
  const listed = new Set<string | undefined>(sessions.map(({ id }) => id));
  return sessions
    .filter(({ parent }) => !listed.has(parent))
    .flatMap((root) => [rowOf(root, ''), ...matchRows(root), ...below(root, '')]);
}

function rowOf(session: SessionView, margin: string): string[] {
  const { id, parent, status, turn = '', title, label = '', workspace, lastActiveAt } = session;
  return [
    margin + id,
    stateOf(session),
    ago(Date.now() - Date.parse(lastActiveAt)),
    costOf(session),
    parent === undefined ? capped(basename(workspace) || workspace, LONGEST_FOLDER) : '',
    status === 'idle' ? '' : turn,
    waitsOf(session),
    title ?? label,
  ];
}

function noteRow(first: string, last: string): string[] {
  return [first, ...HEADINGS.slice(2).map(() => ''), last];
}

function matchRows({ match, title }: SessionView): string[][] {
  const excerpt = match && match.before + match.text + match.after;
  return excerpt && excerpt !== title ? [noteRow('', `  ${excerpt}`)] : [];
}

function stateOf({ parent, outcome, status }: SessionView): string {
  // A root that has completed a turn is not over: it waits for the next.
  const isOver = status === 'idle' && (parent !== undefined || outcome !== 'completed');
  return (isOver ? outcome : undefined) ?? status;
}

function ago(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / 1440)}d ago`;
}

function costOf({ cost, costIsPartial }: SessionView): string {
  if (cost === undefined) return costIsPartial ? 'no price' : '';
  return `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}${costIsPartial ? '+' : ''}`;
}

function waitsOf({ status, background, waitingFor, approvalsBelow }: SessionView): string {
  const below = approvalsBelow === undefined ? [] : [countOf(approvalsBelow, 'approval')];
  if (status === 'background' && background) {
    const counts = Object.entries({ task: background.tasks, agent: background.agents });
    return [...counts.flatMap(([noun, count]) => (count > 0 ? countOf(count, noun) : [])), ...below].join(
      ', ',
    );
  }
  const more = waitingFor.length > MOST_WAITS ? [`${waitingFor.length - MOST_WAITS} more`] : [];
  return [...waitingFor.slice(0, MOST_WAITS), ...more, ...below].join(', ');
}

function tally(sessions: readonly SessionView[]): string {
  const counts = URGENCY.map((state) => ({
    state,
    count: sessions.filter((one) => stateOf(one) === state).length,
  }));
  const parts = counts.filter(({ count }) => count > 0).map(({ state, count }) => `${count} ${state}`);
  return `${parts.join(', ')} (--all lists them)`;
}
