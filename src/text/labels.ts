/** Metadata as it is typed, such as `order=A-17`. */
export function listLabels(metadata: Record<string, string> = {}): string[] {
  return Object.entries(metadata).map(([key, value]) => `${key}=${value}`);
}
