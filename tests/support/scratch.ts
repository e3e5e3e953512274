import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export function writeFiles(root: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

/** A folder with the given files that is removed when the current test ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-test-')));
  // A supervisor that lost its claim may still be writing here. Unlike `rmSync`, this lists the folder anew each try.
  onTestFinished(() => rm(root, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(root, files);
  return root;
}
