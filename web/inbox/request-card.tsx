import type { RefObject, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/client/index.js';
import { useDraft } from '../data/draft.js';
import { useMe, useSeesOnlyInbox } from '../data/identity.js';
import { linkTo } from '../shell/route.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Actions } from './actions.js';
import { draftKey, useDeciding, type Reach } from './deciding.js';
import { useStanding } from './policies.js';
import { answersOf, Questions, type Draft } from './questions.js';
import { RequestBody } from './request-body.js';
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
  const { id, lineage, session, createdAt, questions } = request;
  const { mayApprove } = useMe();
  const [drafts, setDrafts] = useDraft<Draft[]>(draftKey('answers', id), []);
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
          <a class="request-id muted mono" href={linkTo('decisions', id)} title="The link to this request">
            {id}
          </a>
        </div>
        {seesSession ? <a href={linkTo('sessions', session)}>{asker}</a> : <span class="muted">{asker}</span>}
      </header>
      <div class="stack padded">
        <RequestBody
          request={request}
          form={
            ending ? undefined : (
              <Questions request={request} drafts={drafts} onChange={mayApprove ? setDrafts : undefined} />
            )
          }
        />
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
