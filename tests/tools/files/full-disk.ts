// Run inside a tiny file system: tries two writes that cannot fit, and prints what is left.
import { linkSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { replaceFile } from '../../../src/tools/files/replace-file.js';
import { hashBytes } from '../../../src/tools/files/snapshot.js';

process.chdir(process.argv[2]);
const old = Buffer.from('old text\n');
writeFileSync('plain', old);
writeFileSync('linked', old);
linkSync('linked', 'twin');
const journal = { intent: undefined, begunBeforeReboot: false, recordIntent: async () => {} };
const errors: string[] = [];
for (const name of ['plain', 'linked']) {
  const change = {
    path: `${process.cwd()}/${name}`,
    expectedHash: hashBytes(old),
    bytes: Buffer.alloc(1e6, 'x'),
  };
  await replaceFile(change, { journal, idempotencyKey: name }).catch((error) => errors.push(error.message));
}
const files = Object.fromEntries(readdirSync('.').map((name) => [name, readFileSync(name, 'utf8')]));
process.stdout.write(JSON.stringify({ errors, files }));
