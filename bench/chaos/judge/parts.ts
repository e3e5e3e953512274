// Each published part was pushed once, got one pull request, and has that one's link.
import type { Entry } from '../ledger.js';
import type { Run } from '../run.js';

export function judgeParts(run: Run, entries: Entry[]): void {
  const effects = entries.filter(({ what }) => what === 'push' || what === 'open');
  for (const { what } of effects) run.count('Published', what === 'push' ? 'pushes' : 'pull requests');
  for (const branch of new Set([...run.parts.keys(), ...effects.map(({ subject }) => subject)])) {
    const own = effects.filter(({ subject }) => subject === branch);
    const pushes = own.filter(({ what }) => what === 'push');
    const opens = own.filter(({ what }) => what === 'open');
    const link = run.parts.get(branch);
    const evidence = `${branch} was pushed ${pushes.length} times and got ${opens.length} pull requests; its link is ${link}`;
    if (pushes.length > 1 || opens.length > 1) run.report('repeated effect', evidence);
    else if (pushes.length === 0 || !link?.endsWith(`/${opens[0]?.pid}`)) run.report('lost result', evidence);
  }
}
