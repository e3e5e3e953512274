import type { VNode } from 'preact';
import type { ChangedFile, SessionDetail } from '../../src/client/index.js';
import { countOf, formatCount } from '../../src/text/count.js';
import { useResource } from '../data/resource.js';
import { Badge, Notice } from '../ui/badge.js';
import { Diff } from '../ui/diff.js';
import { Icon } from '../ui/icon.js';
import { Pager, usePaging } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';

const OMITTED = {
  binary: 'It is binary, so its lines are not shown.',
  large: 'Its diff is too large to show.',
  secret: 'It may hold secrets, so its lines are not shown.',
};

/** All that a session's turns changed, as one diff. */
export function Changes({ session: { id } }: { session: SessionDetail }): VNode {
  const paging = usePaging('files');
  const { after } = paging;
  const page = useResource((client) => client.rewinds.changes(id, { after, limit: 50 }), [id, after], {
    refreshOn: ({ session, type }) => session === id && type === 'turn.finished',
  });
  return (
    <Loaded resource={page}>
      {({ root, files, total, notices, next }) => (
        <div class="stack">
          {notices.map((text) => (
            <Notice key={text} tone="warning">
              <Text value={text} lenient />
            </Notice>
          ))}
          {total === 0 ? (
            <Empty icon="sessions" title="No changes are on record">
              What the model changes in a git working directory is shown here, also if a command did it.
            </Empty>
          ) : (
            <p class="muted changed-root">
              {countOf(total, 'file')} in <Text value={root ?? ''} />
            </p>
          )}
          {files.map((file) => (
            <FileChange key={file.path} file={file} />
          ))}
          <Pager paging={paging} next={next} />
        </div>
      )}
    </Loaded>
  );
}

function FileChange({ file }: { file: ChangedFile }): VNode {
  const { path, status, diff, added, removed, omitted, shared } = file;
  // The summary names the file. A header that says more, such as a change of mode, is kept.
  const lines = diff.replace(
    /^(?:(?:diff --git|index|---|\+\+\+|(?:new|deleted) file mode 100644) ?.*\n)+/,
    '',
  );
  return (
    <details class="changed-file card" open>
      <summary>
        <Icon name="right" />
        <span class="mono">
          <Text value={path} />
        </span>
        {status !== 'modified' && <Badge tone={status === 'added' ? 'success' : 'danger'}>{status}</Badge>}
        {added + removed > 0 && (
          <span class="muted small">
            +{formatCount(added)} −{formatCount(removed)}
          </span>
        )}
      </summary>
      {shared && (
        <p class="muted small">Someone else changed it too, so some of these lines may be theirs.</p>
      )}
      {omitted && <p class="muted small">{OMITTED[omitted]}</p>}
      {!omitted && lines !== '' && <Diff value={lines} />}
    </details>
  );
}
