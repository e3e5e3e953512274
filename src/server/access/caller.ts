// Who sent a request, and what that allows.
import { onlyGroups, type Decider } from '../../approvals/deciders.js';
import type { Confinement } from '../../config/confinement.js';
import type { Ownable } from '../../store/owners.js';
import { ROLES, type Role, type SignIn } from '../../store/tables/tokens.js';
import { Refusal } from '../refusal.js';

/** The name of the token in the home's file. */
export const LOCAL = 'local';
/** The name of the token in HOLDFAST_BOOTSTRAP_TOKEN. */
export const BOOTSTRAP = 'bootstrap';

export interface Caller {
  name: string;
  role: Role;
  /** False for a viewer, and for an operator that is an agent. */
  mayApprove: boolean;
  /** For which it approves under a policy. */
  groups: string[];
  /** Present for an operator that was made with --no-approve. `owner` marks the sessions that it makes. */
  agent?: { owner: string; confinement: Confinement };
  /** Of the named token, also when a browser acts under it. */
  hash: string;
  expiresAt?: number;
  /** Present if what was sent is not the named token itself. */
  signIn?: SignIn;
}

export interface Needs {
  role: Role;
  /**
   * How far an agent's token may use it. Without this, it may not.
   * - `open`: it touches nobody's work.
   * - `scoped`: the handler keeps it to the token's own sessions and folders.
   * - A kind, such as `job`: the `:id` in the path must be one that the token owns.
   */
  agents?: 'open' | 'scoped' | Ownable;
  /** A group's token may use it, and the handler keeps that token to its own requests. Without this, it may not. */
  forGroups?: boolean;
  /** Only a sign-in code may call it. A code may call nothing else. */
  takesCode?: boolean;
}

export function hasRole(caller: Caller, role: Role): boolean {
  return ROLES.indexOf(caller.role) >= ROLES.indexOf(role);
}

export function authorize(caller: Caller, { role, agents, forGroups, takesCode = false }: Needs): void {
  if ((caller.signIn?.kind === 'code') !== takesCode) {
    throw new Refusal(
      'forbidden',
      takesCode
        ? 'Send a code from POST /v1/sign-in-codes as the bearer token.'
        : 'A sign-in code is good only for POST /v1/sign-in.',
    );
  }
  if (!hasRole(caller, role))
    throw new Refusal('forbidden', `This needs the role ${role}, and "${caller.name}" has ${caller.role}.`);
  if (onlyGroups(caller) && !forGroups) {
    throw new Refusal(
      'forbidden',
      `"${caller.name}" approves for ${caller.groups.join(', ')}, so it may only see and decide those requests.`,
    );
  }
  if (caller.agent && !agents) {
    throw new Refusal(
      'forbidden',
      `"${caller.name}" was made with --no-approve, so it may use only its own sessions and jobs. It cannot decide, start a job file, or see or manage the service.`,
    );
  }
}

/**
 * The name on a decision. Everyone at the service's own machine shares one token, so there the user's name is kept
 * beside it. A token's name has no space or bracket, so the one cannot pass for the other.
 */
export function signature({ name }: Caller, user?: string): string {
  return name === LOCAL && user ? `${name} (${user})` : name;
}

/** `user` is only written beside the name: to a policy, all who share a token are one person. */
export function deciderOf(caller: Caller, user?: string): Decider {
  const { name, role, groups } = caller;
  return { name, role, groups, signature: signature(caller, user) };
}
