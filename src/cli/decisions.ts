import type { HistoryQuery } from '../client/index.js';
import { capped } from '../text/clip.js';
import { decidersOf, nameEnding, nameOutcome } from '../text/decision-wording.js';
import { momentOf } from './age.js';
import { connect } from './connect.js';
import type { MetaOptions } from './metadata-flag.js';
import { print, printJson, printTable, tell, wantsJson } from './terminal/output.js';

/** The service checks them. */
export type HistoryOptions = Omit<HistoryQuery, 'metadata'> & MetaOptions;

export async function listDecisions({ meta, since, until, ...filters }: HistoryOptions): Promise<void> {
  const query = {
    ...filters,
    metadata: meta,
    since: momentOf(since, '--since'),
    until: momentOf(until, '--until'),
  };
  const { approvals, next } = await (await connect()).approvals.history(query);
  if (wantsJson()) return printJson({ approvals, next });
  if (approvals.length === 0) return print('No decisions.');
  printTable(
    ['REQUEST', 'AT', 'DECISION', 'BY', 'THE CALL', 'TOOL', 'SUMMARY', 'REASON'],
    approvals.map((it) => [
      it.id,
      it.decision?.at.replace(/\.\d+Z$/, 'Z') ?? '',
      nameEnding(it),
      decidersOf(it).join(', '),
      nameOutcome(it) ?? '',
      it.tool,
      capped(it.summary, 80),
      capped(it.decision?.reason ?? '', 80),
    ]),
  );
  if (next) tell(`For older ones, add: --after ${next}`);
}
