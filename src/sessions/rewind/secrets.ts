// What a diff of a session's changes must not show. Whoever may read its transcript may read that diff.
import { sessionFolder } from '../../config/home.js';
import { resultFilter } from '../../permissions/result-filter.js';
import { contextWithoutGrants, placeOf, readSettings, submitterEnvironment } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import { fromJson } from '../../store/json.js';
import type { Session } from '../../store/sessions.js';
import type { Turn } from '../../store/turns.js';
import { maskOfTask } from '../../tasks/mask.js';
import { isInside } from '../../config/project.js';

/** Such a file holds secrets that no variable names, and a command may have written it without showing them. */
const SECRET_FILE =
  /(^|\/)(\.env(\.(?!(example|sample|template)$)[^/]+)?|\.envrc|\.netrc|\.npmrc|\.pypirc|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(pem|key))$/;

export interface Secrets {
  /** Takes an absolute path. */
  isSecret(path: string): boolean;
  mask(text: string): string;
}

/** By the rules and environments of these turns. */
export async function secretsOf(service: Service, session: Session, turns: Turn[]): Promise<Secrets> {
  const { home } = service;
  const outputs = sessionFolder(home, session.id);
  const distinct = new Map(
    turns.map((turn) => [`${turn.environment} ${JSON.stringify(fromJson(turn.request).flags)}`, turn]),
  );
  const all: Secrets[] = [];
  for (const turn of distinct.values()) {
    const env = await submitterEnvironment(service, turn);
    const settings = readSettings(service, session.workspace, fromJson(turn.request).flags, env);
    const scope = { session, settings, mode: 'default', outputs } as const;
    const place = placeOf(home, scope, env);
    const filter = resultFilter(contextWithoutGrants(home, { ...scope, place }), []);
    const hidden = (place.sandbox?.hidden ?? []).filter((path) => !isInside(session.workspace, path));
    const mask = await maskOfTask(service, { callKey: turn.id, sessionId: session.id });
    all.push({
      isSecret: (path) => !filter.mayRead(path) || hidden.some((folder) => isInside(path, folder)),
      mask: (text) => mask.text(text),
    });
  }
  return {
    isSecret: (path) => SECRET_FILE.test(path) || all.some((one) => one.isSecret(path)),
    mask: (text) => all.reduce((masked, one) => one.mask(masked), text),
  };
}
