// `holdfast check`: steps 1 to 5 and 7, with no service, no store, no hook and no tool.
import { withAgentTypes } from '../agents/load-types.js';
import { sessionFolder, type Environment, type Home } from '../config/home.js';
import { loadSettings } from '../config/load-settings.js';
import type { Behavior, SettingsFlags } from '../config/settings.js';
import { judge } from '../permissions/judge.js';
import type { CallRequest } from '../store/calls.js';
import { checkToolNames } from '../tools/pool.js';
import type { Tool } from '../tools/tool.js';
import { prepareCall, summarize } from './prepare.js';
import { bareSituation, placeOf } from './scope.js';

export interface CheckRequest {
  calls: readonly CallRequest[];
  cwd: string;
  flags: SettingsFlags;
  env: Environment;
}

export interface CheckReport {
  decisions: { id: string; name: string; summary?: string; behavior: Behavior; reason: string }[];
  notices: string[];
}

export async function checkCalls(
  home: Home,
  tools: readonly Tool[],
  request: CheckRequest,
): Promise<CheckReport> {
  const { cwd, flags, env } = request;
  checkToolNames(tools, flags.tools ?? []);
  const whence = { cwd, flags, env, holdfastHome: home.root };
  const settings = withAgentTypes(loadSettings(whence), whence);
  const mode = flags.mode ?? settings.defaultMode ?? 'default';
  const outputs = sessionFolder(home, 'check');
  const place = placeOf(home, { session: { cwd, workspace: cwd }, settings, mode, outputs }, env);
  const situation = bareSituation(home, { place, settings, mode, outputs });
  const decisions: CheckReport['decisions'] = [];
  for (const call of request.calls) {
    const { id, name } = call;
    const prepared = await prepareCall(call, { tools, settings, place });
    if (prepared.refusal) {
      decisions.push({ id, name, behavior: 'deny', reason: prepared.refusal.content });
    } else {
      const { behavior, reason } = judge(prepared, situation);
      decisions.push({ id, name, summary: summarize(prepared), behavior, reason });
    }
  }
  return { decisions, notices: settings.notices };
}
