import type { VNode } from 'preact';
import type { JobDrift, JobView } from '../../../src/client/index.js';
import { countOf, formatCount } from '../../../src/text/count.js';
import { singleQuoted } from '../../../src/text/shell-quote.js';
import { useResource } from '../../data/resource.js';
import { Notice } from '../../ui/badge.js';
import { Output } from '../../ui/output.js';
import { Code, Text } from '../../ui/text.js';

/** Whether a retry might run without a fix that someone has made. */
export function hasDrift({ file, base, uncommitted, unchecked }: JobDrift): boolean {
  return (
    (file !== undefined && file.edited !== false) || Boolean(base ?? unchecked) || uncommitted.length > 0
  );
}

export function DriftNotes({ job, drift }: { job: JobView; drift: JobDrift }): VNode {
  const { file, base, uncommitted, unchecked } = drift;
  const more =
    base && base.count > base.files.length ? [`and ${formatCount(base.count - base.files.length)} more`] : [];
  return (
    <>
      {file && file.edited !== false && <EditedFile job={job.job} file={file} />}
      {base && (
        <>
          <p>
            <strong>
              <Text value={base.name} /> has {countOf(base.commits, 'commit')} that the job's branch lacks.
            </strong>{' '}
            Items run the code on that branch, so a fix to these files reaches them only after a sync:
          </p>
          <Output label="Changed in the base" value={[...base.files, ...more].join('\n')} />
        </>
      )}
      {uncommitted.length > 0 && (
        <>
          <p>
            <strong>The job does not see uncommitted changes.</strong> Commit these files, then sync:
          </p>
          <Output label="Uncommitted" value={uncommitted.join('\n')} />
        </>
      )}
      {unchecked && (
        <p>
          Items run the code on the job's branch, so a fix in the base reaches them only after a sync.{' '}
          <span class="muted">
            Whether there is one is not known. <Text value={unchecked} lenient />
          </span>
        </p>
      )}
    </>
  );
}

function EditedFile({ job, file }: { job: string; file: NonNullable<JobDrift['file']> }): VNode {
  return (
    <div class="stack">
      <p>
        {file.edited ? <strong>The job file has been edited.</strong> : 'The job file may have been edited.'}{' '}
        The job keeps the text that it was given. To give it the new one, run this where the file is:
      </p>
      <Code value={`holdfast job retry ${job} ${singleQuoted(file.path)}`} />
    </div>
  );
}

/** Resuming goes by the old file too. */
export function EditedWhilePaused({ job }: { job: JobView }): VNode | null {
  const { value } = useResource((client) => client.jobs.drift(job.job), [job.job]);
  if (!value?.file?.edited) return null;
  return (
    <Notice>
      <EditedFile job={job.job} file={value.file} />
    </Notice>
  );
}
