import type { RefObject, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/client/index.js';
import { listLabels } from '../../src/text/labels.js';
import { useMe, useSeesOnlyInbox } from '../data/identity.js';
import { linkTo } from '../shell/route.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Markdown } from '../ui/markdown.js';
import { Code, Prose, Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Actions } from './actions.js';
import { CallInput } from './call-input.js';
import { useDeciding, type Reach } from './deciding.js';
import { Policies, useStanding } from './policies.js';
import { answersOf, Questions, type Draft } from './questions.js';
import type { Verdicts } from './verdicts.js';
import { titleOf } from './wording.js';

interface Props {
  request: ApprovalView;
  reach: Reach;
  verdicts: Verdicts;
  onNext: () => void;
}

/** One request for as long as it is mounted. If someone else decides it, it stays and says so. */
export function RequestCard({ request: loaded, reach, verdicts, onNext }: Props): VNode {
  const request = useStanding(loaded);
  const seesSession = !useSeesOnlyInbox();
  const { kind, lineage, session, createdAt, questions } = request;
  const { mayApprove } = useMe();
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const isMounted = useRef(true);
  const deciding = useDeciding(request, verdicts, () => isMounted.current && onNext());
  const { ending } = deciding;
  const end = useRef<HTMLDivElement>(null);
  const isEndBelow = useIsBelow(end);
  useEffect(() => {
    scrollTo(0, 0);
    return () => void (isMounted.current = false);
  }, []);

  const asker = <Text value={lineage.join(' › ')} />;
  return (
    <article class="request card" aria-label="Request">
      <header>
        <div class="row">
          <h2>
            <Text value={titleOf(request)} />
          </h2>
          <span class="muted small">
            asked <Time at={createdAt} />
          </span>
          <span class="request-id muted mono">{request.id}</span>
        </div>
        {seesSession ? <a href={linkTo('sessions', session)}>{asker}</a> : <span class="muted">{asker}</span>}
      </header>
      <div class="stack padded">
        {questions ? (
          <Questions request={request} drafts={drafts} onChange={mayApprove ? setDrafts : undefined} />
        ) : request.text === undefined ? null : request.tool === 'Workflow' ? (
          <Code value={request.text} />
        ) : request.kind === 'plan' ? (
          <Markdown value={request.text} as="plan" />
        ) : (
          <Prose value={request.text} />
        )}
        {request.destructive && (
          <Notice tone="warning">It may delete or overwrite something for good.</Notice>
        )}
        {kind === 'permission' && <CallInput request={request} />}
        <Policies request={request} />
        <Facts request={request} />
        <div ref={end} class="request-end" />
      </div>
      <footer class="stack">
        {isEndBelow && (
          <p class="request-more small">This request goes on below. Scroll to read all of it.</p>
        )}
        {ending && (
          <div class="row">
            <Notice tone={ending.isOwn ? 'neutral' : 'warning'}>
              <Text value={ending.text} />
            </Notice>
            <Button onClick={onNext}>Next</Button>
          </div>
        )}
        {mayApprove && (
          <Actions
            request={request}
            reach={reach}
            deciding={deciding}
            answers={questions && answersOf(questions, drafts)}
          />
        )}
        {!mayApprove && !ending && <p class="muted">Your token may read requests, but not decide them.</p>}
      </footer>
    </article>
  );
}

function Facts({
  request: { reason, cwd, expiresAt, editedBy, metadata },
}: {
  request: ApprovalView;
}): VNode {
  return (
    <dl class="request-facts">
      <dt>Why</dt>
      <dd>
        <Text value={reason} />
      </dd>
      <dt>Directory</dt>
      <dd>
        <code>
          <Text value={cwd} />
        </code>
      </dd>
      {metadata && (
        <>
          <dt>Labels</dt>
          <dd>
            <Text value={listLabels(metadata).join(', ')} />
          </dd>
        </>
      )}
      {editedBy && (
        <>
          <dt>Edited by</dt>
          <dd>
            <Text value={editedBy} />
          </dd>
        </>
      )}
      {expiresAt && (
        <>
          <dt>Expires</dt>
          <dd>
            <Time at={expiresAt} />, and is then denied
          </dd>
        </>
      )}
    </dl>
  );
}

/** Whether an element is under the window's edge, or behind the buttons that stick to it. */
function useIsBelow(element: RefObject<Element | null>): boolean {
  const [isBelow, setBelow] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setBelow(!entries.at(-1)?.isIntersecting), {
      rootMargin: '10000000px 0px -64px 0px',
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return isBelow;
}
