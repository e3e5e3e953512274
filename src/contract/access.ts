import { z } from 'zod';
import { groupName } from '../config/approval-policy.js';
import { ROLES } from '../store/tables/tokens.js';
import { absolutePath } from './basics.js';

const TEN_YEARS_MS = 3653 * 24 * 3_600_000;

const role = z.enum(ROLES);
const mayApprove = z.boolean().describe('False for a viewer, and for an operator that is meant for an agent');
const groups = z.array(z.string()).optional().describe('For which it approves under a policy');

export const tokenRequest = z.strictObject({
  name: z
    .string()
    .regex(
      /^[a-z0-9][a-z0-9._@-]{0,63}$/,
      'must be up to 64 small letters, digits and . _ @ -, beginning with a letter or digit',
    )
    .describe('Recorded with each decision'),
  role,
  mayApprove: mayApprove.optional(),
  folders: z
    .array(absolutePath.max(4096))
    .min(1)
    .max(100)
    .optional()
    .describe('Where an operator that may not approve can work. By default, in trusted projects'),
  groups: z
    .array(groupName)
    .min(1)
    .max(100)
    .optional()
    .describe('For which it approves under a policy. An approver with groups sees only their requests'),
  expiresInMs: z.int().positive().max(TEN_YEARS_MS).optional(),
});
export type TokenRequest = z.input<typeof tokenRequest>;

export const tokenView = z.object({
  name: z.string(),
  role,
  mayApprove,
  folders: z.array(z.string()).optional().describe('With links resolved'),
  groups,
  createdBy: z.string(),
  createdAt: z.string(),
  expiresAt: z.string().optional(),
  lastUsedAt: z.string().optional().describe('To within a minute'),
});
export type TokenView = z.infer<typeof tokenView>;

export const newTokenView = tokenView.extend({ token: z.string().describe('Shown only this once') });
export type NewTokenView = z.infer<typeof newTokenView>;

export const signInCodeView = z.object({
  code: z.string().describe('A bearer token for one POST /v1/sign-in'),
  expiresAt: z.string(),
});
export type SignInCodeView = z.infer<typeof signInCodeView>;

export const signInView = z.object({ token: z.string(), name: z.string(), role, expiresAt: z.string() });
export type SignInView = z.infer<typeof signInView>;

export const meView = z.object({
  name: z.string(),
  role,
  mayApprove,
  groups,
  version: z.string().describe("The service's"),
  temporalUi: z.string().optional().describe("The namespace in Temporal's UI. Add /workflows/ID"),
});
export type MeView = z.infer<typeof meView>;
