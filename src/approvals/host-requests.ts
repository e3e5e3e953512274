// The parts of a decision that need the session's files. The decision itself needs only the store.
import { saveLocalRule } from '../config/save-rule.js';
import { acceptChanges, findBrokenSeals } from '../config/seals.js';
import {
  askHost,
  defineHostRequest,
  GLANCE_MS,
  postHostRequest,
  unlessAway,
  type HostRequest,
} from '../hosts/requests.js';
import { loadCallScope } from '../pipeline/load-scope.js';
import { denialNow, policiesNow } from '../pipeline/verdict.js';
import type { CallScope } from '../runtime/scope.js';
import type { Service } from '../runtime/service.js';
import { findCall } from '../store/calls.js';
import type { PolicyCount } from '../store/tables/approvals.js';
import { findTool } from '../tools/offered.js';

interface Judged {
  tool: string;
  input: unknown;
  /** Policies that need not be reported. */
  met?: PolicyCount[];
}

type Question = Judged & { callKey: string };
type Judging = HostRequest<Question, string | undefined>;

/** A request that answers with the reason of whatever `judge` finds. */
function defineJudging(kind: string, judge: typeof policiesNow): Judging {
  return defineHostRequest(kind, async (service, { callKey, tool: name, input, met }: Question) => {
    const call = await findCall(service.store.db, callKey);
    const scope = call && (await loadCallScope(service, call));
    const tool = scope && findTool(scope.tools, name);
    return tool && (await judge(service, scope, { tool, input }, met))?.reason;
  });
}

export const findDenial = defineJudging('findDenial', denialNow);
export const findPolicy = defineJudging('findPolicy', policiesNow);

export const saveRules = defineHostRequest(
  'saveRules',
  ({ home }, { root, rules }: { root: string; rules: string[] }) => {
    const suspect = findBrokenSeals(home.root);
    const path = rules.map((rule) => saveLocalRule(root, rule)).at(-1);
    if (path && !suspect.includes(path)) acceptChanges(home.root, [path]);
    return path;
  },
);

function glance(
  service: Service,
  { session, call }: CallScope,
  request: Judging,
  judged: Judged,
): Promise<string | undefined> {
  return askHost(service, session.host, request, { callKey: call.key, ...judged }, { timeoutMs: GLANCE_MS });
}

/** Why the call would be denied now, as far as can be told. The worker looks again before it runs anything. */
export function denialOnHost(
  service: Service,
  scope: CallScope,
  judged: Judged,
): Promise<string | undefined> {
  return unlessAway(glance(service, scope, findDenial, judged), () => undefined);
}

/** Whether a policy would ask about the call now. Undefined if the host is away. */
export function hasPolicyOnHost(
  service: Service,
  scope: CallScope,
  judged: Judged,
): Promise<boolean | undefined> {
  return unlessAway<boolean | undefined>(
    glance(service, scope, findPolicy, judged).then(Boolean),
    () => undefined,
  );
}

export async function saveOnHost(
  service: Service,
  { session, settings }: CallScope,
  rules: string[],
): Promise<{ savedTo?: string; notices: string[] }> {
  const input = { root: settings.projectRoot, rules };
  const notices = settings.trusted
    ? []
    : [`Other sessions will ignore it until you run: holdfast trust ${settings.projectRoot}`];
  try {
    const savedTo = await unlessAway(
      askHost(service, session.host, saveRules, input, { timeoutMs: GLANCE_MS }),
      async (absence) => {
        await service.store.write((tx) => postHostRequest(tx, session.host, saveRules, input));
        notices.unshift(`${absence} The rule is saved when it is back.`);
        return undefined;
      },
    );
    return { savedTo, notices };
  } catch (error) {
    return { notices: [`The decision stands, but the rule was not saved: ${(error as Error).message}`] };
  }
}
