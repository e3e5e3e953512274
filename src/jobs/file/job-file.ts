import { basename, dirname, extname, resolve } from 'node:path';
import { isMap } from 'yaml';
import { z } from 'zod';
import { userHome, type Environment } from '../../config/home.js';
import { jobSpec, REMOTE_KEYS, type JobSpec } from '../../config/job-spec.js';
import { locateOptions } from '../../config/publish-options.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { startOf } from '../../text/clip.js';
import { parseDuration } from '../../text/duration.js';
import { digest } from '../../text/ids.js';
import { nearNames } from '../../text/near-names.js';
import { toStoredSource } from '../sources/stored.js';
import { describeUnseenSpend } from '../environment/outside-tools.js';
import { JobDocument } from './document.js';
import { nameOf, readValue } from './read-value.js';
import { resolveRemote } from './remote.js';
import { readTextFile, type Notify } from './read-file.js';
import { jobFile, type ItemSource } from './schema.js';

export interface JobFile {
  spec: JobSpec;
  /** With `file` absolute, and `list` as YAML's nodes. */
  source: ItemSource;
  /** With this, `spec.repo` is only the file's folder, and `source` is empty if the repositories are the items. */
  repos?: ItemSource;
  document: JobDocument;
}

const EXAMPLES: Record<string, string> = {
  items: 'items: { glob: "src/**/*.js" }',
  repos: 'repos: { file: repos.txt }',
  task: 'task: { run: \'node codemod.js "$ITEM"\' }',
  mend: 'mend: { run: \'./fix.sh "$VERIFY_OUTPUT_FILE"\' }',
  env: 'env: { CI: "1" }',
  permissions: 'permissions: { allow: ["Bash(npm test *)"] }',
};
const BESIDE_REPOS = {
  repo: '`repos` takes the place of `repo`, and this job has both.',
  pool: 'A job with `repos` runs on one host, so it takes no `pool`. Split the list over several jobs.',
};
const KINDS: Record<string, string> = {
  int: 'a whole number',
  number: 'a number, in plain digits',
  boolean: 'true or false',
  string: 'text',
};

/** @throws {InputError} with the line and the key of what is wrong. */
export async function readJobFile(path: string, env: Environment, notify: Notify): Promise<JobFile> {
  const text = await readTextFile(path, readTuning(env), notify);
  const document = new JobDocument(path, text);
  if (!isMap(document.root))
    throw new InputError(
      `${path} is not a job, which has \`items\` and \`task\`. "holdfast job init" writes one.`,
    );
  const shape = z.toJSONSchema(jobFile, { io: 'input' });
  const parsed = jobFile.safeParse(readValue(document, document.root, shape, []), { reportInput: true });
  if (!parsed.success) {
    const faults = parsed.error.issues.map(
      (issue) => `${document.placeOf(issue.path)}: ${nameOf(issue.path)} ${describe(issue)}`,
    );
    throw new InputError(faults.slice(0, 10).join('\n'));
  }
  const { items, timeout, repo = '.', repos, name = basename(path, extname(path)), ...rest } = parsed.data;
  if (!items && !repos) throw new InputError(`${path}: \`items\` is missing. For example, ${EXAMPLES.items}`);
  const clash = repos && (['repo', 'pool'] as const).find((key) => parsed.data[key] !== undefined);
  if (clash) throw new InputError(`${document.placeOf([clash])}: ${BESIDE_REPOS[clash]}`);
  if (!rest.task && !rest.steps)
    throw new InputError(`${path}: \`task\` is missing. For example, ${EXAMPLES.task}; or list \`steps\`.`);
  const locate = (written: string): string =>
    resolve(
      dirname(path),
      written.replace(/^~(?=\/|$)/, () => userHome(env)),
    );
  const timeoutMs = timeout === undefined ? undefined : parseDuration(timeout);
  if (rest.publish) rest.publish = locateOptions(rest.publish, locate);
  const written = { ...rest, name, repo: locate(repo), timeoutMs };
  const isShared = rest.pool !== undefined && rest.isolation === 'worktree';
  const stray = REMOTE_KEYS.find((key) => rest[key] !== undefined);
  if (stray && !isShared)
    throw new InputError(
      `${document.placeOf([stray])}: \`${stray}\` needs a \`pool\`, and \`isolation: worktree\`.`,
    );
  const shared = isShared && (await resolveRemote(written, { document, locate, notify }));
  const source = { ...items, file: items?.file && locate(items.file) };
  const spec = jobSpec.safeParse({
    ...written,
    ...shared,
    file: { path: resolve(path), digest: digest(text) },
    items: items && toStoredSource(source, document, { withList: repos !== undefined }),
  });
  if (!spec.success) throw new InputError(`${path}: ${z.prettifyError(spec.error)}`);
  const unseen = describeUnseenSpend(spec.data);
  if (unseen) notify(unseen);
  return { spec: spec.data, source, repos, document };
}

function describe(issue: z.core.$ZodIssue): string {
  const got = `got ${startOf(String(JSON.stringify(issue.input)), 80)}.`;
  switch (issue.code) {
    case 'invalid_type': {
      const example = EXAMPLES[issue.path.join('.')];
      const hint = example ? ` For example, ${example}` : '';
      if (issue.input === undefined) return `is missing.${hint}`;
      return `takes ${KINDS[issue.expected] ?? 'keys with values'}; ${got}${hint}`;
    }
    case 'invalid_value': {
      const [near] = nearNames(String(issue.input), issue.values.map(String));
      return `takes one of ${issue.values.join(', ')}; ${got}${near ? ` Did you mean ${near}?` : ''}`;
    }
    case 'too_small':
      if (issue.origin === 'array') return 'is empty.';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}; ${got}`;
    case 'too_big':
      return typeof issue.input === 'number'
        ? `must be at most ${issue.maximum}; ${got}`
        : `is longer than the limit of ${issue.maximum}.`;
    default:
      return `${issue.message}.`;
  }
}
