// How the terminal and the console both word what became of a request.

interface Ended {
  kind: string;
  status: string;
  editedBy?: string;
  outdated?: string;
  outcome?: 'waiting' | 'running' | 'succeeded' | 'failed' | 'not_run' | 'asked_again';
  errorKind?: string;
  decision?: { by: string };
  policies?: { approvedBy: string[] }[];
}

/** Such as "approved as edited". */
export function nameEnding({ kind, status, editedBy, outdated }: Ended): string {
  if (status === 'pending') return 'waiting';
  if (outdated !== undefined) return 'out of date';
  if (kind === 'question' && status === 'approved') return 'answered';
  if (kind === 'question' && status === 'denied') return 'declined';
  return status === 'approved' && editedBy !== undefined ? 'approved as edited' : status;
}

/** Such as "ran, and failed". Undefined while the request waits. */
export function nameOutcome({ outcome, outdated, errorKind }: Ended): string | undefined {
  if (outdated !== undefined && outcome) return 'wrote nothing';
  return (
    outcome &&
    {
      waiting: 'has not run yet',
      running: 'is running',
      succeeded: 'ran',
      failed: errorKind === 'failed' ? 'ran, and failed' : `began, and ended as ${errorKind}`,
      not_run: 'did not run',
      asked_again: 'was asked about again',
    }[outcome]
  );
}

/** Under a policy, an approval is that of all who gave one. */
export function decidersOf({ status, decision, policies }: Ended): string[] {
  if (status === 'approved' && policies)
    return [...new Set(policies.flatMap(({ approvedBy }) => approvedBy))];
  return decision ? [decision.by] : [];
}

export function warnOutdated(file: string): string {
  return `Out of date: ${file} has changed since this diff was made. An approval writes nothing, and tells the agent so.`;
}

/** For approvals that have just been given, with the changed file of each. */
export function describeOutdated(files: string[]): string {
  return files.length === 1
    ? `Out of date: ${files[0]} has changed since the diff was made. Nothing is written, and the agent is told.`
    : `Out of date: the files of ${files.length} requests have changed since their diffs were made. Those write nothing, and the agents are told.`;
}
