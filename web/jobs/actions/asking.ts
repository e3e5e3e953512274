import { useState } from 'preact/hooks';
import type { ActionView, HoldfastClient, JobView } from '../../../src/client/index.js';
import { useAction } from '../../data/action.js';
import { messageOf } from '../../data/client.js';
import { linkWith } from '../../shell/query.js';
import { navigate } from '../../shell/route.js';

export type Request = (jobs: HoldfastClient['jobs']) => Promise<ActionView>;

export interface Asking {
  busy: boolean;
  /** Why the service refused. A toast would be out of reach, behind the dialog. */
  refusal?: string;
  ask(request: Request): void;
}

/** Asks for an action, once however often it is clicked. */
export function useAsking(onAsked: (action: ActionView) => void): Asking {
  const [refusal, setRefusal] = useState<string>();
  const { busy, run } = useAction((error) => setRefusal(messageOf(error)));
  return {
    busy,
    refusal,
    ask: (request) =>
      run(async ({ jobs }) => {
        setRefusal(undefined);
        onAsked(await request(jobs));
      }),
  };
}

/** On the job's page, in place of any other dialog. `of` is the repository whose action it is. */
export function linkToAction(action: string, of?: string): string {
  return linkWith({ action, of, item: undefined, log: undefined });
}

export function showAction({ action }: ActionView): void {
  navigate(linkToAction(action));
}

/** Every action works on the job's branch. */
export function takesActions(job: JobView): boolean {
  return job.branch !== undefined;
}
