// `script run` and `script resume`. The service checks all of this too, but bad input should not have to start it.
import { existsSync } from 'node:fs';
import type { HoldfastClient, ScriptRequest, ScriptResumption, ScriptView } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import { parseJson } from '../../config/json-text.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import { checkArgs } from '../../scripts/runner/limits.js';
import { readScriptFile } from '../../scripts/source/file.js';
import { readMeta } from '../../scripts/source/meta.js';
import { placeOf } from '../commands/turns.js';
import { connect, connectWithKeys, isRemote } from '../connect.js';
import { settingsFlags, type PermissionOptions } from '../flags.js';
import { readInput } from '../input.js';
import type { MetaOptions } from '../metadata-flag.js';
import { modelFlags, type ModelOptions } from '../model-flags.js';
import { print, tell, wantsJson } from '../terminal/output.js';
import { followScript } from './follow.js';
import { printScriptJson } from './summary.js';

interface StartOptions {
  args?: string;
  argsFile?: string;
  concurrency?: number;
  detach?: boolean;
}

export type RunOptions = StartOptions &
  PermissionOptions &
  ModelOptions &
  MetaOptions &
  Pick<ScriptRequest, 'pool' | 'host' | 'key'>;
export type ResumeOptions = StartOptions & Pick<ScriptResumption, 'maxSteps' | 'maxTokens' | 'maxCost'>;

export async function runScript(given: string, options: RunOptions): Promise<void> {
  const { key, concurrency, meta: metadata } = options;
  const args = await readArgs(options, given);
  const script = isFile(given) ? { source: await readSource(given) } : { name: given };
  const flags = { ...modelFlags(options), ...settingsFlags(options), ...placeOf(options) };
  const client = await connect();
  await goOn(
    client,
    await client.scripts.submit({ ...flags, ...script, args, concurrency, key, metadata }),
    options,
  );
}

export async function resumeScript(
  id: string,
  file: string | undefined,
  options: ResumeOptions,
): Promise<void> {
  const { concurrency, maxSteps, maxTokens, maxCost } = options;
  const args = await readArgs(options, file);
  const source = file === undefined ? undefined : await readSource(file);
  const env = isRemote() ? undefined : shellEnvironment(process.env);
  const client = await connectWithKeys();
  const { entries } = await client.scripts.log(id, { last: true, limit: 1 });
  const changes = { source, args, concurrency, maxSteps, maxTokens, maxCost, env };
  await goOn(client, await client.scripts.resume(id, changes), options, entries[0]?.position);
}

async function goOn(
  client: HoldfastClient,
  run: ScriptView,
  { detach }: StartOptions,
  logAfter?: number,
): Promise<void> {
  const opening = `Script ${run.script} (${run.name})`;
  if (!detach) return followScript(client, run, { opening, logAfter });
  run.notices.forEach(tell);
  // With `--key`, it may be an earlier run that has gone wrong.
  if (run.status !== 'running' && run.status !== 'completed') process.exitCode = 1;
  if (wantsJson()) return printScriptJson(run);
  print(run.script);
  tell(`${opening} is ${run.status}. Follow it with: holdfast script wait ${run.script}`);
}

/** A bare word is a name even where a file is so called. So is `/audit`, as it is typed in a chat. */
function isFile(given: string): boolean {
  return (
    given === '-' ||
    /\.[cm]?[jt]s$/i.test(given) ||
    given.includes('/', 1) ||
    (given.startsWith('/') && existsSync(given))
  );
}

async function readSource(file: string): Promise<string> {
  if (file !== '-') return readScriptFile(file).source;
  const source = (await readInput(file)).replace(/\r\n?/g, '\n');
  readMeta(source);
  return source;
}

async function readArgs({ args, argsFile }: StartOptions, script: string | undefined): Promise<unknown> {
  if (argsFile === '-' && script === '-')
    throw new InputError('The script and its args cannot both come from stdin.');
  const text = argsFile === undefined ? args : await readInput(argsFile);
  if (text === undefined) return undefined;
  const what = argsFile === undefined ? '--args' : argsFile === '-' ? 'The input' : argsFile;
  if (text.trim() === '') throw new InputError(`${what} is empty.`);
  const value = await parseJson(text.trim(), what, readTuning()).catch((error: Error) => {
    const isWords = argsFile === undefined && /^\s*[^\s[{"]/.test(text);
    throw isWords
      ? new InputError(`${error.message} Text needs quotes of its own: --args '"like this"'`)
      : error;
  });
  checkArgs(value);
  return value;
}
