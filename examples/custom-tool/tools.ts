import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildTool, z } from 'holdfast';

export const logDecision = buildTool({
  name: 'LogDecision',
  description: "Adds one line to the project's DECISIONS.md. Use it instead of Edit for that file.",
  input: z.strictObject({ decision: z.string().regex(/^.+$/).describe('One line') }),
  // After a crash it is called again with the same key, so it can tell whether the line is there already.
  recovery: 'repeat',
  summary: ({ decision }) => decision,
  async call({ decision }, { cwd, idempotencyKey, signal, progress }) {
    const path = join(cwd, 'DECISIONS.md');
    const mark = `<!-- ${idempotencyKey} -->`;
    progress(`Writing to ${path}`);
    const log = await readFile(path, { encoding: 'utf8', flag: 'a+', signal });
    if (!log.includes(mark)) await appendFile(path, `- ${decision} ${mark}\n`);
    return { data: `Logged in ${path}` };
  },
});
