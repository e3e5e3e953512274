import type { VNode } from 'preact';
import type { PartFollowingView, PartView } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { Badge } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { OutsideLink } from '../../ui/outside-link.js';
import { Text } from '../../ui/text.js';
import { Time } from '../../ui/time.js';
import { Remarks } from '../remarks.js';
import { isOpen, PART_TONES } from './standing.js';

export function PartRow({
  part,
  repo,
  onMend,
}: {
  part: PartView;
  repo?: string;
  onMend?: () => void;
}): VNode {
  const { state, number, url, items, branch, target, following = {} } = part;
  const name = repo === undefined ? part.name : `${repo}:${part.name}`;
  return (
    <li>
      <div class="row spread">
        <div class="row">
          <strong>
            <OutsideLink to={url}>
              <Text value={name} />
              {number !== undefined && ` #${number}`}
            </OutsideLink>
          </strong>
          <Badge tone={PART_TONES[state]}>{state}</Badge>
          {state === 'open' && <Figures {...following} />}
        </div>
        {onMend && state === 'open' && (
          <Button label={`Mend ${name}`} onClick={onMend}>
            Mend
          </Button>
        )}
      </div>
      <span class="muted small">
        {countOf(items.length, 'item')} · <Text value={branch} /> into <Text value={target} />
        <Age part={part} />
      </span>
      {state === 'open' &&
        following.failed?.map((check, at) => (
          <p key={at} class="small">
            <OutsideLink to={check.url}>
              <Text value={check.name} />
            </OutsideLink>{' '}
            failed{check.summary && ': '}
            <Text value={check.summary} lenient />
          </p>
        ))}
      <Remarks problem={part.problem} notes={part.notes} />
      {isOpen(part) && (
        <Remarks problem={following.problem && `It could not be checked: ${following.problem}`} />
      )}
    </li>
  );
}

function Figures({ draft, checks, review, conflicts }: PartFollowingView): VNode {
  const { failed = 0, pending = 0, passed = 0 } = checks ?? {};
  return (
    <>
      {draft && <Badge>draft</Badge>}
      {failed > 0 && <Badge tone="danger">{countOf(failed, 'check')} failed</Badge>}
      {pending > 0 && <Badge tone="warning">{countOf(pending, 'check')} pending</Badge>}
      {passed > 0 && <Badge tone="success">{countOf(passed, 'check')} passed</Badge>}
      {checks && failed + pending + passed === 0 && <Badge>no checks</Badge>}
      {review === 'approved' && <Badge tone="success">approved</Badge>}
      {review === 'changes_requested' && <Badge tone="danger">changes requested</Badge>}
      {review === 'none' && <Badge>no review</Badge>}
      {conflicts && <Badge tone="danger">conflicts</Badge>}
    </>
  );
}

function Age({ part }: { part: PartView }): VNode | null {
  const { checkedAt, endedAt } = part.following ?? {};
  const at = isOpen(part) ? checkedAt : endedAt;
  if (at === undefined) return isOpen(part) ? <> · not checked yet</> : null;
  return (
    <>
      {' '}
      · {isOpen(part) ? 'checked' : part.state} <Time at={at} />
    </>
  );
}
