// The inbox as a person reads it. A group says how its members differ, and what has not been shown.
import type { ApprovalView } from '../../client/index.js';
import { decidersOf, nameEnding, nameOutcome } from '../../text/decision-wording.js';
import { singleQuoted } from '../../text/shell-quote.js';
import { describeApproval } from './approval.js';
import { colorsFor, print, visible } from './output.js';

type Several = [ApprovalView, ...ApprovalView[]];

interface Listing {
  /** The session that the list was narrowed to. */
  session?: string;
  /** Show every different call whole. */
  inFull: boolean;
  /** The list was narrowed by metadata. A decision on a group would also reach requests that it left out. */
  ungrouped?: boolean;
}

const SHOWN_OF_A_GROUP = 10;

export function printInbox(approvals: ApprovalView[], listing: Listing): void {
  if (approvals.length === 0) return print('Nothing waits for a person.');
  for (const members of gather(approvals, ({ id, group }) => (listing.ungrouped ? id : group))) {
    const calls = gather(members, ({ input, cwd, diff, text, outdated, policies }) =>
      JSON.stringify([input, cwd, diff, text, outdated, policies?.map(({ approvedBy }) => approvedBy)]),
    );
    for (const [first, ...copies] of listing.inFull ? calls : calls.slice(0, 1)) {
      print(describeApproval(first, colorsFor(process.stdout)));
      if (copies.length > 0) print(`  ${copies.length} more ask for exactly this.`);
    }
    if (!listing.inFull && calls.length > 1) printOthers(calls.slice(1), members[0].group);
    print(visible(`  ${nextStep(members, listing)}\n`));
  }
}

function gather(approvals: ApprovalView[], keyOf: (approval: ApprovalView) => string): Several[] {
  const gathered = new Map<string, Several>();
  for (const approval of approvals) {
    const key = keyOf(approval);
    if (!gathered.get(key)?.push(approval)) gathered.set(key, [approval]);
  }
  return [...gathered.values()];
}

function printOthers(others: Several[], group: string): void {
  const heading = `${others.length} different ${others.length === 1 ? 'call fits' : 'calls fit'} the same rule`;
  print(colorsFor(process.stdout).bold(`  ${heading}. See them whole: holdfast approvals ${group}`));
  for (const [{ id, summary }, ...copies] of others.slice(0, SHOWN_OF_A_GROUP))
    print(visible(`    ${id}  ${summary}${copies.length > 0 ? `  (and ${copies.length} the same)` : ''}`));
  if (others.length > SHOWN_OF_A_GROUP) print(`    and ${others.length - SHOWN_OF_A_GROUP} not shown`);
}

function nextStep(members: Several, { session }: Listing): string {
  const [{ id, kind, group, questions, decision, replacedBy }] = members;
  if (decision) {
    const [ended] = members;
    const who = `${ended.outdated === undefined ? '' : `; ${ended.status}`} by ${decidersOf(ended).join(', ')}`;
    const reason = decision.reason ? `: ${decision.reason}` : '';
    const outcome = ended.outcome
      ? `\n  The call ${nameOutcome(ended)}${replacedBy ? `, in ${replacedBy}` : ''}.`
      : '';
    return `${nameEnding(ended)}${who} at ${decision.at}${reason}${outcome}`;
  }
  if (questions)
    return `holdfast answer ${id}${' ANSWER'.repeat(questions.length)}${members.length > 1 ? ' [--group]' : ''}`;
  if (members.length === 1)
    return `holdfast approve ${id}${kind === 'plan' ? ' [--mode acceptEdits]' : ''}    holdfast deny ${id}`;
  const only = session === undefined ? '' : ` --session ${singleQuoted(session)}`;
  return `Approve these ${members.length}: holdfast approve --group ${group} --through ${members.at(-1)!.id}${only}`;
}
