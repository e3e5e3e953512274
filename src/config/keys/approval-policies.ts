// Each rule of a policy becomes an ask rule that carries the policy. So it follows a session into a worktree, and
// keeps files out of search results, as any ask rule does.
import { z } from 'zod';
import { parseDuration } from '../../text/duration.js';
import { approvalPolicySchema, type ApprovalPolicy } from '../approval-policy.js';
import type { Field } from '../field.js';
import type { Layer } from '../layer.js';
import { checkRule } from '../rules/check-rule.js';
import { describeIssues } from '../schema-errors.js';
import type { RuleEntry } from '../settings.js';

const KEY = 'approvalPolicies';
const MOST_POLICIES = 200;
const MOST_RULES = 100;

const written = approvalPolicySchema.extend({
  match: z.union(
    [z.string(), z.array(z.string()).min(1).max(MOST_RULES)],
    `must be a rule such as "Bash(terraform apply *)", or a list of 1 to ${MOST_RULES}`,
  ),
});

/**
 * Policies only restrict, so those of every file hold, trusted or not.
 * @throws {InputError} for one that is invalid: to pass over it would let its calls through.
 */
export function readPolicyRules(layers: readonly Layer[]): RuleEntry[] {
  return layers.flatMap(({ root, source }) => {
    refuseStrayKeys(root);
    const list = root.get(KEY).guard();
    const items = list.items();
    if (items.length > MOST_POLICIES)
      list.refuse(`${KEY} has ${items.length} entries, and the limit is ${MOST_POLICIES}`);
    return items.flatMap((item) => {
      const { match, ...policy } = readPolicy(item);
      return [match].flat().map((text): RuleEntry => ({ text, behavior: 'ask', source, policy }));
    });
  });
}

function readPolicy(item: Field): z.infer<typeof written> {
  const { data, error } = written.safeParse(item.raw);
  if (error) {
    const issues = describeIssues(error, item.raw, Object.keys(written.shape));
    return item.refuse(`${item.name} is invalid (${issues.join('; ')})`);
  }
  const repeated = item.repeatedKey();
  if (repeated) item.refuse(`${item.name} has \`${repeated}\` twice, and only the last would hold`);
  for (const rule of [data.match].flat()) {
    const { error: fault, warnings } = checkRule(rule, 'deny');
    // A rule that does not match what it seems to would let those calls through.
    const problem = fault ?? warnings[0];
    if (problem) item.refuse(`${item.name} has the invalid rule ${JSON.stringify(rule)}: ${problem}`);
  }
  for (const late of listTooLate(data))
    item.note(`${item.name} expires after ${data.expireAfter}, so nothing happens after ${late}.`);
  return data;
}

function listTooLate({ remindAfter = [], escalate, expireAfter }: ApprovalPolicy): string[] {
  const end = parseDuration(expireAfter ?? '') ?? Infinity;
  return [remindAfter, escalate?.after ?? []].flat().filter((after) => (parseDuration(after) ?? 0) >= end);
}

function refuseStrayKeys(root: Field): void {
  for (const section of [root, root.get('permissions')]) {
    for (const key of section.keys()) {
      const field = section.get(key);
      if (field.name === KEY) continue;
      const { raw } = field;
      if (
        (/^approvals?[\s_-]?polic/i.test(key) && typeof raw === 'object') ||
        [raw].flat().some(isLikePolicy)
      )
        field.refuse(`${field.name} is not read. Write policies in a list named ${KEY}, at the top level`);
    }
  }
}

function isLikePolicy(value: unknown): boolean {
  return typeof value === 'object' && value !== null && 'match' in value && 'from' in value;
}
