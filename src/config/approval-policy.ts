// Who must approve a call, as a settings file or a tool writes it.
import { z } from 'zod';
import { parseDuration } from '../text/duration.js';

const MOST_APPROVERS = 20;
const MOST_REMINDERS = 20;
const LONGEST_DAYS = 365;

export const groupName = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9._-]{0,63}$/,
    'must be up to 64 small letters, digits and . _ -, beginning with a letter or digit',
  );

const NO_DURATION = `must be a duration such as "30m", "4h" or "2d", of at most ${LONGEST_DAYS} days`;
const duration = z
  .string(NO_DURATION)
  .refine(
    (written) => written.length <= 50 && (parseDuration(written) ?? Infinity) <= LONGEST_DAYS * 86_400_000,
    NO_DURATION,
  );

export interface ApprovalPolicy {
  /** The group whose members may approve. */
  from: string;
  /** How many different people must. By default one. */
  quorum?: number;
  /** Like every duration here, it counts from when the request was opened. */
  remindAfter?: string | string[];
  /** After that long, the members of `to` are told, and count too. */
  escalate?: { after: string; to: string };
  /** After that long, the call is denied. */
  expireAfter?: string;
}

/** A policy that applies to a call. */
export interface MatchedPolicy extends ApprovalPolicy {
  /** The rule that matched. Absent if the tool named the policy. */
  match?: string;
}

/** Strict, since a misspelt `quorum` would let one person do. */
export const approvalPolicySchema = z.strictObject({
  from: groupName,
  quorum: z.int().min(1).max(MOST_APPROVERS).optional(),
  remindAfter: z
    .union(
      [duration, z.array(duration).max(MOST_REMINDERS)],
      `${NO_DURATION}, or a list of up to ${MOST_REMINDERS}`,
    )
    .optional(),
  escalate: z.strictObject({ after: duration, to: groupName }).optional(),
  expireAfter: duration.optional(),
});

export function quorumOf({ quorum = 1 }: ApprovalPolicy): number {
  return quorum;
}
