// Making and ending tokens. A token is shown once, when it is made.
import { randomBytes } from 'node:crypto';
import { realPath } from '../../config/project.js';
import { requireDirectory } from '../../config/require-directory.js';
import { InputError } from '../../errors/input-error.js';
import { retractVotes } from '../../lifecycle/votes.js';
import { audit } from '../../store/audit.js';
import { isShared } from '../../store/clock.js';
import { ConflictError, found } from '../../store/errors.js';
import { fromJson, toJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import type { Role, SignIn, Token } from '../../store/tables/tokens.js';
import {
  deleteExpiredSignIns,
  deleteSignIn,
  deleteToken,
  findTokenNamed,
  insertSignIn,
  insertToken,
} from '../../store/tokens.js';
import { digest } from '../../text/ids.js';
import { Refusal } from '../refusal.js';
import { BOOTSTRAP, LOCAL, type Caller } from './caller.js';

/** Holdfast signs expiries and withdrawals with its own name. */
const RESERVED = [LOCAL, BOOTSTRAP, 'holdfast'];
const LIFE_MS = { code: 60_000, browser: 7 * 24 * 3_600_000 };

export interface NewToken {
  name: string;
  role: Role;
  mayApprove?: boolean;
  folders?: string[];
  groups?: string[];
  expiresInMs?: number;
}

/** The prefix lets a scanner for leaked secrets know one. */
function newSecret(): string {
  return `holdfast_${randomBytes(32).toString('base64url')}`;
}

export async function createToken(tx: Tx, asked: NewToken, by: Caller): Promise<[Token, secret: string]> {
  const { name, role, mayApprove = role !== 'viewer', folders, groups, expiresInMs } = asked;
  if (RESERVED.includes(name)) throw new InputError(`The name "${name}" is reserved. Choose another.`);
  if (role !== 'operator' && mayApprove !== (role === 'approver'))
    throw new InputError('Only for an operator can you choose whether it approves.');
  if (folders && (role !== 'operator' || mayApprove))
    throw new InputError('Only an operator made with --no-approve can be kept to folders.');
  if (groups && !mayApprove) throw new InputError('Only a token that may approve can be in a group.');
  // In a team, a folder may be on another host than the API.
  const real = folders?.map((it) => (isShared(tx.db) ? realPath(it) : requireDirectory(it, 'The folder')));
  if (await findTokenNamed(tx.db, name))
    throw new ConflictError(`There is already a token "${name}". Revoke it, or choose another name.`);
  const secret = newSecret();
  const createdAt = Date.now();
  const token: Token = {
    hash: digest(secret),
    name,
    role,
    mayApprove: mayApprove ? 1 : 0,
    folders: real ? toJson([...new Set(real)]) : null,
    groups: groups ? toJson([...new Set(groups)]) : null,
    createdBy: by.name,
    createdAt,
    expiresAt: expiresInMs === undefined ? null : createdAt + expiresInMs,
    lastUsedAt: null,
  };
  await insertToken(tx, token);
  await audit(tx, { action: 'token.created', by: by.name, subject: name, summary: describeRights(token) });
  return [token, secret];
}

export async function revokeToken(tx: Tx, name: string, by: Caller): Promise<Token> {
  if (name === LOCAL)
    throw new InputError('To replace the local token, delete its file and run "holdfast up --restart".');
  if (name === BOOTSTRAP)
    throw new InputError('To end the bootstrap token, unset HOLDFAST_BOOTSTRAP_TOKEN and restart the API.');
  const token = found(await findTokenNamed(tx.db, name), 'token', name);
  await deleteToken(tx, name);
  if (token.groups !== null) await retractVotes(tx, name);
  await audit(tx, { action: 'token.revoked', by: by.name, subject: name, summary: describeRights(token) });
  return token;
}

function describeRights({ role, mayApprove, folders, groups, expiresAt }: Token): string {
  const where = fromJson(folders)?.join(', ') ?? 'trusted projects';
  const limit = role === 'operator' && !mayApprove ? `, cannot approve, in ${where}` : '';
  const member = groups === null ? '' : `, for ${fromJson(groups).join(', ')}`;
  return `${role}${limit}${member}${expiresAt === null ? '' : `, until ${new Date(expiresAt).toISOString()}`}`;
}

export async function addSignIn(
  tx: Tx,
  kind: SignIn['kind'],
  caller: Caller,
): Promise<{ secret: string; expiresAt: number }> {
  const now = Date.now();
  const secret = newSecret();
  const expiresAt = Math.min(now + LIFE_MS[kind], caller.expiresAt ?? Infinity);
  await deleteExpiredSignIns(tx, now);
  await insertSignIn(tx, { hash: digest(secret), kind, parentHash: caller.hash, expiresAt });
  return { secret, expiresAt };
}

/** Of two requests that use one code at once, only one gets past this. */
export async function endSignIn(tx: Tx, { hash }: SignIn): Promise<void> {
  if (!(await deleteSignIn(tx, hash))) throw new Refusal('unauthorized', 'This sign-in has already ended.');
}
