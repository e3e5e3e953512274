// `npm run bench` runs the benchmarks of a turn. `npm run bench -- NAME...` runs others, and `all` runs every one.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';

const DEFAULT = ['step', 'history', 'recovery', 'permissions'];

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

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
for (const name of names) {
  console.log(`\n## ${name}`);
  const { run } = (await import(`./${name}.ts`)) as { run: () => Promise<void> };
  await run();
}
