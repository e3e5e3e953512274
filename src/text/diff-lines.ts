export interface DiffLine {
  kind: 'head' | 'hunk' | 'added' | 'removed' | 'same' | 'remark';
  text: string;
  before?: number;
  after?: number;
}

/** Keeps every line. A hunk's counts tell a removed "-- note" from the "--- file" that heads the next file. */
export function readDiff(diff: string): DiffLine[] {
  let [before, after, left] = [0, 0, 0];
  return diff
    .replace(/\n$/, '')
    .split('\n')
    .map((text): DiffLine => {
      const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
      if (hunk) {
        [before, after, left] = [
          Number(hunk[1]),
          Number(hunk[3]),
          Number(hunk[2] ?? 1) + Number(hunk[4] ?? 1),
        ];
        return { kind: 'hunk', text };
      }
      if (text.startsWith('\\')) return { kind: 'remark', text };
      if (left <= 0) return { kind: 'head', text };
      left -= /^[-+]/.test(text) ? 1 : 2;
      if (text.startsWith('+')) return { kind: 'added', text, after: after++ };
      if (text.startsWith('-')) return { kind: 'removed', text, before: before++ };
      return { kind: 'same', text, before: before++, after: after++ };
    });
}
