// A deny rule, ask rule or policy that fits no tool guards nothing. That shows only once a turn's tools are known.
import { distance } from 'fastest-levenshtein';
import { familyOf, parseParameter, parseRule } from '../config/rules/parse-rule.js';
import type { RuleEntry } from '../config/settings.js';
import { InputError } from '../errors/input-error.js';
import { OUTPUT_TOOL } from '../lifecycle/output.js';
import { nameRule, originOf, sentence } from '../permissions/wording.js';
import type { CatalogSnapshot, CustomToolDescriptor } from '../runtime/catalog-record.js';
import type { Service } from '../runtime/service.js';
import { fromJson } from '../store/json.js';
import type { ClientTool, ClientTools } from '../store/tables/client-calls.js';
import { nearNames } from '../text/near-names.js';
import { definitionOf, namesOf } from '../tools/offered.js';
import type { Tool } from '../tools/tool.js';
import { listToolWorkers, type ToolWorker } from './custom/tool-workers.js';

/** The tools that the settings do not record. */
export interface OtherTools {
  own: readonly Tool[];
  workers: readonly ToolWorker[];
  client?: readonly ClientTool[];
}

export interface IdleGuard {
  rule: RuleEntry;
  message: string;
  /** The tool that a policy was plainly written for. Its calls would run without their approvals. */
  exposes?: string;
}

interface Known {
  names: readonly string[];
  schema: () => Record<string, unknown>;
  /** It names no path, command or host, so only `Tool(field:value)` can narrow a rule on it. */
  hasOnlyFields?: boolean;
  isBuiltIn?: boolean;
}

type Fault = Pick<IdleGuard, 'exposes'> & { what: string };

/** Only some turns have these. */
const OCCASIONAL = [
  OUTPUT_TOOL,
  ...['ListMcpResources', 'ReadMcpResource'].flatMap((name) => [name, `${name}Tool`]),
];

export function otherToolsOf({ tools, home, env }: Service, declared?: ClientTools): OtherTools {
  return { own: tools, workers: listToolWorkers(home, env), client: declared && fromJson(declared.tools) };
}

/**
 * The settings, with a notice for each guard that can match nothing.
 * @throws {InputError} for a policy with a plain mistake, as for any invalid one.
 */
export function checkGuards<Given extends CatalogSnapshot>(settings: Given, others: OtherTools): Given {
  const idle = findIdleGuards(settings, others);
  const mistake = idle.find(({ exposes }) => exposes !== undefined);
  if (mistake) throw new InputError(mistake.message);
  const notices = new Set([...settings.notices, ...idle.map(({ message }) => message)]);
  return idle.length === 0 ? settings : { ...settings, notices: [...notices] };
}

export function findIdleGuards(settings: CatalogSnapshot, others: OtherTools): IdleGuard[] {
  let tools: Known[] | undefined;
  return settings.rules.flatMap((rule) => {
    const parsed = rule.behavior === 'allow' ? undefined : parseRule(rule.text);
    if (!parsed || 'error' in parsed) return [];
    const { tool: name, specifier } = parsed;
    if (familyOf(name) || name.includes('*') || OCCASIONAL.includes(name)) return [];
    const tool = (tools ??= listKnown(settings, others)).find(({ names }) => names.includes(name));
    const fault = tool ? checkSpecifier(name, specifier, tool) : checkName(name, rule, tools, settings);
    if (!fault) return [];
    const subject = rule.policy ? `the policy on ${rule.text} in ${originOf(rule.source)}` : nameRule(rule);
    return {
      rule,
      message: `${sentence(`${subject} matches nothing`)} ${fault.what}`,
      exposes: rule.policy && fault.exposes,
    };
  });
}

function listKnown({ external }: CatalogSnapshot, { own, workers, client = [] }: OtherTools): Known[] {
  const custom = ({ definition, aliases }: CustomToolDescriptor): Known => ({
    names: [definition.name, ...aliases],
    schema: () => definition.input_schema,
  });
  return [
    ...[...client, ...(external?.mcp ?? [])].map((tool) => ({
      names: 'alias' in tool && tool.alias ? [tool.name, tool.alias] : [tool.name],
      schema: () => tool.inputSchema,
      hasOnlyFields: true,
    })),
    ...own.map((tool) => ({
      names: namesOf(tool),
      schema: () => definitionOf(tool).input_schema,
      isBuiltIn: tool.source?.kind === 'built-in',
    })),
    ...[...workers, ...(external?.modules ?? [])].flatMap(({ tools }) => tools.map(custom)),
  ];
}

function checkName(
  name: string,
  { policy }: RuleEntry,
  tools: readonly Known[],
  { external, mcpServers, options }: CatalogSnapshot,
): Fault | undefined {
  let candidates = tools.flatMap(({ names }) => names);
  let isListWhole = external !== undefined || options.customTools.length === 0;
  if (name.startsWith('mcp__')) {
    // A user's settings name the servers of many projects, so one that is not here is no fault.
    const servers = [...mcpServers.map((it) => it.name), ...(external?.mcp ?? []).map((it) => it.server)];
    candidates = [...candidates, ...servers.map((server) => `mcp__${server}`)];
    if (candidates.includes(name)) return undefined;
    isListWhole = external?.mcp.some(({ server }) => name.startsWith(`mcp__${server}__`)) ?? false;
  }
  const meant = candidates.find((candidate) => isSlipOf(candidate, name));
  if (!meant && !isListWhole) return undefined;
  const near = meant ?? nearNames(name, candidates)[0];
  const hint = near ? ` Did you mean ${near}?` : '';
  const wayOut = policy && meant ? ` If only other turns have ${name}, write it as ${name}*.` : '';
  return { what: `There is no tool named ${name} here.${hint}${wayOut}`, exposes: meant };
}

function checkSpecifier(name: string, specifier: string | undefined, tool: Known): Fault | undefined {
  if (specifier === undefined) return undefined;
  const fields = Object.keys(tool.schema().properties ?? {});
  const compared = /^([\w-]+) *(?:: *[<>]|!?=|[<>])/.exec(specifier)?.[1];
  if (compared !== undefined && fields.includes(compared)) {
    const what = `A rule cannot compare values. Write ${name} for every call, or ${name}(${compared}:VALUE) for one value.`;
    return { what, exposes: name };
  }
  const field = parseParameter(specifier)?.name;
  if (field === undefined) {
    const what = `Write ${name} for every call, or ${name}(FIELD:VALUE).`;
    return tool.hasOnlyFields ? { what, exposes: name } : undefined;
  }
  if (fields.includes(field)) return undefined;
  const what = `The input of ${name} has no field ${field}.`;
  const meant = fields.find((candidate) => isSlipOf(candidate, field));
  // For a built-in tool, the text may be a name that has a colon, as in Skill(skills:pdf).
  if (meant) return { what: `${what} Did you mean ${meant}?`, exposes: tool.isBuiltIn ? undefined : name };
  return tool.hasOnlyFields && fields.length > 0 ? { what } : undefined;
}

/** It differs only in case, by one character, or by two neighbours that have changed places. */
function isSlipOf(meant: string, written: string): boolean {
  const [right, wrong] = [meant.toLowerCase(), written.toLowerCase()];
  if (Math.abs(right.length - wrong.length) > 1) return false;
  if (distance(right, wrong) <= 1) return true;
  const at = right.split('').findIndex((letter, index) => letter !== wrong[index]);
  return wrong === right.slice(0, at) + right.charAt(at + 1) + right.charAt(at) + right.slice(at + 2);
}
