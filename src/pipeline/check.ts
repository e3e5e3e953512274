// `holdfast check`: steps 1 to 5 and 7, with no service, no store, no hook and no tool.
import { z } from 'zod';
import { checkGuards } from '../catalog/check-guards.js';
import { listToolWorkers } from '../catalog/custom/tool-workers.js';
import { sessionFolder, type Environment, type Home } from '../config/home.js';
import { loadSettings } from '../config/load-settings.js';
import type { Behavior, SettingsFlags } from '../config/settings.js';
import { withAgentTypes } from '../definitions/agents/load-types.js';
import { surveyGit } from '../permissions/git/survey.js';
import { judge } from '../permissions/judge.js';
import { contextWithoutGrants, placeOf } from '../runtime/scope.js';
import { buildTool } from '../tools/build-tool.js';
import type { CallRequest } from '../tools/call.js';
import { checkToolNames, findTool } from '../tools/offered.js';
import { summarize } from '../tools/prepared.js';
import type { Tool } from '../tools/tool.js';
import { prepareCall } from './prepare.js';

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
  const workers = listToolWorkers(home, env);
  const settings = checkGuards(withAgentTypes(loadSettings(whence), whence), { own: tools, workers });
  const mode = flags.mode ?? settings.defaultMode ?? 'default';
  const outputs = sessionFolder(home, 'check');
  const place = placeOf(home, { session: { cwd, workspace: cwd }, settings, mode, outputs }, env);
  const permissionContext = contextWithoutGrants(home, { place, settings, mode, outputs });
  const decisions: CheckReport['decisions'] = [];
  for (const call of request.calls) {
    const { id, name } = call;
    const prepared = await prepareCall(call, { tools: [...tools, ...assumeMcpTool(name)], settings, place });
    if (prepared.refusal) {
      decisions.push({ id, name, behavior: 'deny', reason: prepared.refusal.content });
    } else {
      const { behavior, reason } = judge(prepared, await surveyGit(prepared, permissionContext));
      decisions.push({ id, name, summary: summarize(prepared), behavior, reason });
    }
  }
  const isUnknown = request.calls.some(({ name }) => !findTool(tools, name) && !name.startsWith('mcp__'));
  const hasCustom = settings.options.customTools.length > 0 || workers.length > 0;
  const unloaded = isUnknown && hasCustom ? [CUSTOM_TOOLS_UNKNOWN] : [];
  return { decisions, notices: [...settings.notices, ...unloaded] };
}

const CUSTOM_TOOLS_UNKNOWN = "check runs none of a project's code, so it does not know the custom tools.";

/** No server's claims bear on permission, so the name is enough to judge a call. Its input is not checked. */
function assumeMcpTool(name: string): Tool[] {
  const server = /^(?=[\w-]{1,128}$)mcp__(.+?)__./.exec(name)?.[1];
  if (server === undefined) return [];
  const describe = (input: unknown): string => JSON.stringify(input);
  return [
    buildTool({
      name,
      description: name,
      source: { kind: 'mcp', server },
      input: z.record(z.string(), z.unknown()),
      summary: describe,
      describeForClassifier: describe,
      call: () => Promise.reject(new Error('check calls no tool')),
    }),
  ];
}
