// Unknown keys are normal in a file shared with other tools. One that is nearly a known key is a mistake.
import { distance } from 'fastest-levenshtein';
import { nearNames } from '../../text/near-names.js';
import type { Field } from '../field.js';
import { optionsSchema } from '../options.js';
import { DIFFERENT, HONOURED, IRRELEVANT } from './reference.js';

const OWN = [
  'plugins',
  'approvalPolicies',
  'additionalMarketplaces',
  'allowedMarketplaces',
  'autoMode.model',
  'autoMode.deny',
  'permissions.blockReadsOutsideWorkingDirectories',
  'permissions.blockWritesOutsideWorkingDirectories',
  'sandbox.isolateFiles',
  'sandbox.isolateNetwork',
  ...Object.keys(optionsSchema.shape),
];
const READ = [...HONOURED, ...OWN];
const KNOWN = [...READ, ...IRRELEVANT, ...Object.keys(DIFFERENT)];

export function noteMisspellings(root: Field): void {
  const sandbox = root.get('sandbox');
  noteUnknown(root, ['permissions']);
  noteUnknown(sandbox, ['sandbox.filesystem', 'sandbox.network']);
  for (const key of ['filesystem', 'network', 'credentials']) noteUnknown(sandbox.get(key));
  noteUnknown(root.get('autoMode'));

  // Here a looser likeness is enough (`denied`, `denyList`), since a miss costs a rule.
  const permissions = root.get('permissions');
  const known = namesIn('permissions', READ);
  for (const key of permissions.keys())
    if (!known.includes(key))
      suggest(permissions.get(key), nearNames(key, known)[0] ?? (/^deni/i.test(key) ? 'deny' : undefined));
}

/** `inner` are the sections whose keys people put one level too high. */
function noteUnknown(section: Field, inner: string[] = []): void {
  const known = namesIn(section.name, KNOWN);
  for (const key of section.keys()) {
    if (known.includes(key)) continue;
    const misplaced = inner.map((name) => `${name}.${key}`).find((path) => READ.includes(path));
    suggest(section.get(key), misplaced ?? namesIn(section.name, READ).find((name) => isSlipFor(key, name)));
  }
}

function namesIn(section: string, paths: readonly string[]): string[] {
  const start = section && `${section}.`;
  return paths.flatMap((path) => (path.startsWith(start) ? path.slice(start.length).split('.', 1) : []));
}

function suggest(field: Field, meant: string | undefined): void {
  if (meant) field.note(`the unknown key ${field.name} is ignored. Did you mean ${meant}?`);
}

function isSlipFor(key: string, name: string): boolean {
  const plain = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, '');
  return distance(plain(key.slice(0, 256)), plain(name)) <= (name.length > 5 ? 2 : 1);
}
