import { userInfo } from 'node:os';

/** Who is at this terminal, for the record of a decision. */
export function personName(): string | undefined {
  try {
    return userInfo().username || undefined;
  } catch {
    return process.env.USER || undefined; // A container's user may have no name.
  }
}
