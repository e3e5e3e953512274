import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { Text } from '../ui/text.js';

export function Steps({ steps }: { steps: NonNullable<JobView['steps']> }): VNode {
  return (
    <section class="card" aria-label="Steps">
      <table class="steps">
        <thead>
          <tr>
            {['Step', 'Running', 'Passed', 'Failed'].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {steps.map(({ name, running, passed, failed }) => (
            <tr key={name}>
              <th scope="row">
                <Text value={name} />
              </th>
              <td>{formatCount(running)}</td>
              <td>{formatCount(passed)}</td>
              <td class={failed > 0 ? 'trouble' : undefined}>{formatCount(failed)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
