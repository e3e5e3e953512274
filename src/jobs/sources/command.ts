import { join, resolve } from 'node:path';
import { withoutSecrets } from '../../config/environment.js';
import { locateHome, sessionFolder, type Environment, type Home } from '../../config/home.js';
import type { JobSpec } from '../../config/job-spec.js';
import { loadSettings } from '../../config/load-settings.js';
import type { Settings, SettingsFlags } from '../../config/settings.js';
import { readTuning } from '../../config/tuning.js';
import { InputError } from '../../errors/input-error.js';
import type { PermissionContext } from '../../permissions/decision.js';
import { findDenial, findPolicyAsk } from '../../permissions/judge.js';
import { UNATTENDED } from '../../processes/unattended.js';
import { contextWithoutGrants, placeOf } from '../../runtime/scope.js';
import { decodeText, detectEncoding, MARKED_UNICODE } from '../../text/decode-text.js';
import { bashTool } from '../../tools/builtin/bash/bash.js';
import { inBaseCheckout, type CheckoutUse } from './base-checkout.js';
import { fitToBase } from './listed-paths.js';
import { NoItemsError, readLines, type Reading, type Row } from './rows.js';
import { runListing, type Launch, type Printed } from './run-listing.js';

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

type Where = Pick<JobSpec, 'repo' | 'base' | 'isolation' | 'timeoutMs'>;

interface Runner extends Reading, Omit<CheckoutUse, 'command'> {
  home: Home;
  env: Environment;
  settings: Settings;
  ignoresCheckout?: boolean;
  run(command: string, launch: Launch): Promise<Printed>;
}

/** Runs the operator's own command in this process. */
export function readCommand(
  command: string,
  spec: JobSpec,
  reading: Reading & { env: Environment; flags: SettingsFlags; jobFile: string },
): Promise<Row[]> {
  const { env } = reading;
  const home = locateHome(env);
  const flags = { ...reading.flags, ...spec.permissions };
  return listWith(command, spec, {
    ...reading,
    home,
    jobFile: resolve(reading.jobFile),
    settings: loadSettings({ cwd: spec.repo, flags, env, holdfastHome: home.root }),
    run: (line, launch) => runListing(line, launch, readTuning(env)),
  });
}

/** The command sees the files that the items will find. It needs no approval, but deny rules and policies hold. */
export async function listWith(command: string, spec: Where, runner: Runner): Promise<Row[]> {
  const { env, settings, jobFile, record, notify } = runner;
  refuseIfDenied(command, contextOf(runner.home, spec.repo, settings, env));
  const list = async (cwd: string): Promise<Row[]> => {
    const { stdout, stderr } = await runner.run(command, {
      cwd,
      env: withoutSecrets({ ...env, ...UNATTENDED, ...settings.env }),
      timeoutMs: spec.timeoutMs,
    });
    if (stderr) notify(`\`items.command\` said: ${stderr}`);
    const text = decodeText(stdout, detectEncoding(stdout, MARKED_UNICODE));
    return readLines(text, /\bgit\b/.test(command) ? unquoteGitPath : (line) => line, runner);
  };
  if (spec.isolation === 'none') return list(spec.repo);
  return inBaseCheckout(spec, { command, jobFile, record }, async (checkout) => {
    const { top, original, prefix, notice } = checkout;
    if (notice && !runner.ignoresCheckout) notify(notice);
    const rows = await list(join(top, prefix)).catch((error: unknown) => {
      if (top === original || !(error instanceof InputError)) throw error;
      const where = `It ran in a temporary checkout of ${spec.base}, with your ignored files and the untracked ones that it names or that are beside those. Commit anything else that it needs.`;
      if (!(error instanceof NoItemsError && runner.ignoresCheckout)) error.message += `\n${where}`;
      throw error;
    });
    return fitToBase(rows, checkout, { ...spec, notify });
  });
}

export function contextOf(home: Home, cwd: string, settings: Settings, env: Environment): PermissionContext {
  const scope = { settings, mode: 'default', outputs: sessionFolder(home, 'items') } as const;
  const place = placeOf(home, { ...scope, session: { cwd, workspace: cwd } }, env);
  return contextWithoutGrants(home, { ...scope, place });
}

function refuseIfDenied(command: string, context: PermissionContext): void {
  const input = bashTool.normalize(bashTool.input.parse({ command }), context);
  const denial = findDenial({ tool: bashTool, input }, context);
  if (denial) throw new InputError(`\`items.command\` was denied, and did not run. ${denial.reason}`);
  const asked = findPolicyAsk({ tool: bashTool, input }, context);
  if (asked) {
    throw new InputError(
      `\`items.command\` did not run. ${asked.reason} Nobody can be asked before the job exists, so list the items in a file.`,
    );
  }
}

/** Without -z, git prints an unusual name as C would: "caf\303\251.js". */
function unquoteGitPath(line: string): string {
  if (!/^"[^\\]*\\.*"$/.test(line)) return line;
  const bytes = Buffer.from(line.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_whole, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}
