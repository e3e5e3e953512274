import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { HoldfastClient } from '../../src/client/index.js';

const ROLES = ['viewer', 'approver', 'operator'] as const;
type Role = (typeof ROLES)[number];

export type Me = Awaited<ReturnType<HoldfastClient['auth']['me']>>;

export const Identity = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = useContext(Identity);
  if (!me) throw new Error('Nobody is signed in.');
  return me;
}

/** Whether the person has this role or a greater one. */
export function useCan(role: Role): boolean {
  return ROLES.indexOf(useMe().role) >= ROLES.indexOf(role);
}

/** A group's approver may see its own requests, and nothing else of the service. */
export function useSeesOnlyInbox(): boolean {
  const { role, groups = [] } = useMe();
  return role === 'approver' && groups.length > 0;
}
