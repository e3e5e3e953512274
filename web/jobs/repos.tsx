import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { JobView, RepoCounts, RepoView } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { linkWith, useQueryValue } from '../shell/query.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Filters } from '../ui/filters.js';
import { PagedList } from '../ui/paged-list.js';
import { SearchBox } from '../ui/search-box.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { readReason } from './reason.js';
import { Remarks } from './remarks.js';

type RepoStatus = RepoView['status'];

/** In the order of the list: what needs a person comes first. */
const TONES: Record<RepoStatus, Tone> = {
  failed: 'danger',
  running: 'accent',
  cancelled: 'neutral',
  succeeded: 'success',
  unchanged: 'neutral',
  pending: 'neutral',
};
const STATUSES = Object.keys(TONES) as RepoStatus[];

export function Repos({ job, counts }: { job: JobView; counts: RepoCounts }): VNode {
  const [status, setStatus] = useQueryValue('repos', { oneOf: STATUSES, resets: ['repos-page'] });
  const [sought = '', setSought] = useQueryValue('repo', { resets: ['repos-page'] });
  // All are loaded at once, so a long list is loaded less often.
  const repos = useResource((client) => client.jobs.repos(job.job), [job.job], {
    pauseMs: 500 + 10 * counts.total,
  });
  useEffect(repos.reload, [JSON.stringify([counts, job.counts, job.status])]);
  const words = sought.trim().toLowerCase();
  const matches = (repo: RepoView): boolean =>
    (status === undefined || repo.status === status) &&
    `${repo.name}\n${repo.source}\n${repo.reason ?? ''}`.toLowerCase().includes(words);
  return (
    <section class="card" aria-label="Repositories">
      <div class="panel-head">
        <h2>Repositories</h2>
        <Filters counts={STATUSES.map((one) => [one, counts[one]])} chosen={status} onChoose={setStatus} />
        <SearchBox label="Find a repository" value={sought} onSearch={setSought} />
      </div>
      <Loaded resource={repos}>
        {(all) => (
          <PagedList
            name="repos-page"
            of={all.filter(matches).sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status))}
            keyOf={(repo) => repo.job}
            empty="No repository matches."
          >
            {(repo) => <RepoRow repo={repo} logs={job.logs} />}
          </PagedList>
        )}
      </Loaded>
    </section>
  );
}

function RepoRow({
  repo: { name, source, job, status, reason, notices = [], counts },
  logs = [],
}: {
  repo: RepoView;
  logs: JobView['logs'];
}): VNode {
  const { headline, detail } = readReason(reason ?? '');
  return (
    <li>
      <div class="row">
        <strong>
          <Text value={name} />
        </strong>
        <Badge tone={TONES[status]}>{status}</Badge>
        {counts.total > 0 && (
          <span class="muted small">
            {formatCount(counts.succeeded)} of {countOf(counts.total, 'item')} succeeded
            {counts.unchanged > 0 && `, ${formatCount(counts.unchanged)} unchanged`}
            {counts.failed > 0 && `, ${formatCount(counts.failed)} failed`}
          </span>
        )}
        {status !== 'pending' &&
          logs.map((log) => (
            <a key={log} class="target small" href={linkWith({ log, of: job })}>
              Log of {log === 'setup' ? 'setup' : 'the final check'}
            </a>
          ))}
      </div>
      <span class="muted mono">
        <Text value={source} />
      </span>
      <Remarks notes={reason ? [`${headline}\n${detail}`.trim(), ...notices] : notices} />
    </li>
  );
}
