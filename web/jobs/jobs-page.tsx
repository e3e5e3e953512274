import type { VNode } from 'preact';
import type { JobView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { Badge } from '../ui/badge.js';
import { describeUsage } from '../ui/measures.js';
import { Page } from '../ui/page.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { describeProgress, ProgressBar } from './progress.js';
import { JOB_TONES } from './states.js';
import './jobs.css';

export function JobsPage(): VNode {
  const paging = usePaging('page');
  const { after } = paging;
  const page = useResource((client) => client.jobs.page({ order: 'newest', after, limit: 25 }), [after], {
    refreshOn: ({ type }) => /^(job|item|approval)\.|^turn\.started/.test(type),
    pauseMs: 1000,
  });
  return (
    <Page title="Jobs">
      <Loaded resource={page}>
        {({ jobs, next }) =>
          jobs.length === 0 && after === undefined ? (
            <Empty icon="jobs" title="No jobs yet">
              A job does the same work over many items. Start one with <code>holdfast job run FILE</code>.
            </Empty>
          ) : (
            <div class="card">
              <ul class="rows plain-list">
                {jobs.map((job) => (
                  <JobRow key={job.job} job={job} />
                ))}
              </ul>
              <Pager paging={paging} next={next} words={['Newer', 'Older']} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function JobRow({ job }: { job: JobView }): VNode {
  const { failed } = job.counts;
  const remarks = [
    describeProgress(job),
    failed > 0 && `${formatCount(failed)} failed`,
    job.repos && job.repos.failed > 0 && `${formatCount(job.repos.failed)} of its repositories failed`,
    job.counts.cancelled > 0 && `${formatCount(job.counts.cancelled)} cancelled`,
    job.waiting > 0 && `${formatCount(job.waiting)} waiting`,
    job.parked > 0 && `${formatCount(job.parked)} parked`,
    job.finalVerify && job.finalVerify !== 'passed' && `final check ${job.finalVerify}`,
  ];
  return (
    <li>
      <a class="row-link" href={linkTo('jobs', job.job)}>
        <span class="row-main">
          <strong class="ellipsis">
            <Text value={job.name} />
          </strong>
          <span class="muted small ellipsis">
            <Text
              value={[job.trial && 'Trial', job.branch ?? job.repo, describeUsage(job.usage)]
                .filter(Boolean)
                .join(' · ')}
            />
          </span>
        </span>
        <div class="job-row-progress">
          <ProgressBar job={job} />
          <span class="muted small">{remarks.filter(Boolean).join(' · ')}</span>
        </div>
        <span class="row-state">
          <Badge tone={JOB_TONES[job.status]}>{job.status}</Badge>
        </span>
        <span class="row-time muted small">
          <Time at={job.createdAt} />
        </span>
      </a>
    </li>
  );
}
