import type { StepCount } from '../../contract/job-steps.js';
import { formatCount } from '../../text/count.js';

export function describeStepCount({ passed, running, failed }: StepCount): string {
  const parts = [
    `${formatCount(passed)} passed`,
    running > 0 && `${formatCount(running)} running`,
    failed > 0 && `${formatCount(failed)} failed`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** Such as "verify, in codemod". */
export function describeCause({ cause, step }: { cause: string; step?: string }): string {
  return step === undefined ? cause : `${cause}, in ${step}`;
}
