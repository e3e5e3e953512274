import { z } from 'zod';
import { AUDIT_ACTIONS } from '../store/tables/audit.js';
import { name } from './basics.js';

export const moment = z.union([z.iso.datetime({ offset: true }), z.iso.date()], {
  error: 'must be a date or a time with its zone, such as 2026-03-01 or 2026-03-01T09:00:00Z',
});

export const auditQuery = z.strictObject({
  since: moment.optional().describe('From this time on. A date means its start, in UTC'),
  until: moment.optional().describe('Before this time'),
  session: name.optional().describe('This session or job, and its sub-agents'),
  automatic: z
    .stringbool()
    .default(false)
    .describe('Add what rules, hooks, modes and the classifier decided'),
});
export type AuditQuery = Omit<z.input<typeof auditQuery>, 'automatic'> & { automatic?: boolean };

export const auditEntryView = z.object({
  at: z.string(),
  action: z.enum(AUDIT_ACTIONS),
  by: z.string().describe("A token's name; for `call.*`, the kind of thing that decided"),
  subject: z.string().describe('The approval, grant, token, session, folder, webhook, host or call'),
  session: z.string().optional(),
  root: z.string().optional().describe('The root session or job'),
  tool: z.string().optional(),
  summary: z.string().optional(),
  asked: z.string().optional().describe('Why a person was asked'),
  reason: z.string().optional(),
  input: z.string().optional().describe('As JSON, up to 4,000 characters'),
  changed: z.string().optional().describe("What the person put in the input's place, or answered"),
});
export type AuditEntryView = z.infer<typeof auditEntryView>;
