// `npm run bench` runs the benchmarks of a turn. `npm run bench -- NAME...` runs others, and `all` runs every one.
import { readdirSync } from 'node:fs';
import { describeMachine } from './support/processes.js';

const DEFAULT = ['step', 'cli', 'history', 'permissions'];

const available = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.replace(/\.ts$/, ''));
const asked = process.argv.slice(2);
const names = asked.includes('all') ? available : asked.length > 0 ? asked : DEFAULT;
const unknown = names.filter((name) => !available.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is named ${unknown.join(' or ')}. There are: ${available.join(', ')}.`);
  process.exit(2);
}

console.log(describeMachine());
for (const name of names) {
  console.log(`\n## ${name}`);
  const { run } = (await import(`./${name}.ts`)) as { run: () => Promise<void> };
  await run();
}
