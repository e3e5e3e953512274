import type { ApprovalView } from '../../client/index.js';
import { warnOutdated } from '../../text/decision-wording.js';
import { listLabels } from '../../text/labels.js';
import { colorDiff, indent, visible, type Colors } from './output.js';

const CUT_DIFF = /^\\ The rest of this diff|… \[\d+ more characters\]$/m;

/** The whole input is shown, since a summary could leave out the part that matters. */
export function describeApproval(approval: ApprovalView, colors: Colors): string {
  const { id, kind, tool, cwd, lineage, diff, text, reason, suggestions, expiresAt } = approval;
  const isWaiting = approval.status === 'pending';
  const labels = listLabels(approval.metadata);
  const lines = [
    // A plan or a question is its input, and a whole diff says all that the long fields do.
    ...(kind !== 'permission' && text !== undefined
      ? []
      : describeInput(approval, diff === undefined || CUT_DIFF.test(diff) ? Infinity : 200)),
    ...(text === undefined ? [] : [visible(text)]),
    ...(diff === undefined ? [] : [colorDiff(visible(diff), colors).trimEnd()]),
    ...describeSequel(approval, colors),
    ...(approval.destructive ? [colors.red('It may delete or overwrite something for good.')] : []),
    ...(labels.length > 0 ? [colors.dim(visible(`Labels: ${labels.join(', ')}`))] : []),
    colors.dim(visible(`In: ${cwd}`)),
    colors.dim(visible(`Why: ${reason}`)),
    ...describePolicies(approval).map(visible),
    ...(isWaiting && suggestions.length > 0
      ? [colors.dim(visible(`--always grants: ${suggestions.join(', ')}`))]
      : []),
    ...(isWaiting && expiresAt ? [colors.dim(`Denied if not answered by ${expiresAt}`)] : []),
  ];
  return `${colors.yellow(id)}  ${colors.bold(visible(tool))}  ${colors.dim(visible(lineage.join(' › ')))}\n${indent(lines.join('\n'))}`;
}

/** What has happened since it was asked. */
function describeSequel(approval: ApprovalView, colors: Colors): string[] {
  const { original, outdated, editedBy, decision } = approval;
  if (!decision) return outdated === undefined ? [] : [colors.red(visible(warnOutdated(outdated)))];
  const asked = original && describeInput({ ...approval, input: original.input }, Infinity);
  return [
    ...(asked
      ? [colors.bold(visible(`Edited by ${editedBy}. The agent had asked for:`)), indent(asked.join('\n'))]
      : []),
    ...Object.entries(decision.answers ?? {}).map(([question, answer]) => visible(`${question} → ${answer}`)),
    ...(outdated === undefined
      ? []
      : [colors.red(visible(`${outdated} had changed since the diff was made.`))]),
  ];
}

function describePolicies({
  policies = [],
  stillNeeded,
  editedBy,
  original,
  replaces,
}: ApprovalView): string[] {
  const counts = policies.map(({ from, quorum, approvedBy, escalatedTo, escalatesAt }) => {
    const names = approvedBy.length > 0 ? ` (${approvedBy.join(', ')})` : '';
    const later = escalatesAt ? `; escalates at ${escalatesAt}` : '';
    return `Approvals from ${from}${escalatedTo ? ` or ${escalatedTo}` : ''}: ${approvedBy.length} of ${quorum}${names}${later}`;
  });
  return [
    ...(editedBy && !original
      ? [`Input changed by ${editedBy}${replaces ? `, from that of ${replaces}` : ''}`]
      : []),
    ...counts,
    ...(stillNeeded ? [`Still needs ${stillNeeded}`] : []),
  ];
}

function describeInput({ input, text: remark, diff }: ApprovalView, mostChars: number): string[] {
  const fields =
    typeof input === 'object' && input !== null ? Object.entries(input) : [['input', input] as const];
  return fields.flatMap(([name, value]) => {
    // The preview follows, and would only repeat it.
    if (value === remark || value === diff) return [];
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (text.length > mostChars) return visible(`${name}: (${text.length} characters; see the diff)`);
    return visible(text.includes('\n') ? `${name}:\n${indent(text, '  │ ')}` : `${name}: ${text}`);
  });
}
