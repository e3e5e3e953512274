// Stands in for node:crypto in the client. A browser has `crypto.randomUUID` only over HTTPS and on localhost.
export function randomUUID(): string {
  const digit = (most: number): number => crypto.getRandomValues(new Uint8Array(1))[0]! % most;
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot) =>
    (slot === 'x' ? digit(16) : 8 + digit(4)).toString(16),
  );
}
