import { join } from 'node:path';
import { checkRepo } from '../../../src/jobs/file/check-repo.js';
import { readJobFile } from '../../../src/jobs/file/job-file.js';
import { loadItems } from '../../../src/jobs/file/load-items.js';

/** Loads a job as `job run` does. */
export async function load(folder: string, { name = 'job.yaml', env = {} } = {}) {
  const notices: string[] = [];
  const listing = {
    env: { ...process.env, ...env },
    flags: {},
    notify: (it: string) => void notices.push(it),
  };
  const file = await readJobFile(join(folder, name), listing.env, listing.notify);
  await checkRepo(file);
  const items = await loadItems(file, listing);
  return { spec: file.spec, items, keys: items.map(({ key }) => key), notices: notices.join('\n') };
}

export const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
