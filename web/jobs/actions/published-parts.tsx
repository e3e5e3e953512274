import type { VNode } from 'preact';
import type { PublishResult } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { Badge } from '../../ui/badge.js';
import { OutsideLink } from '../../ui/outside-link.js';
import { PagedList } from '../../ui/paged-list.js';
import { Code, Text } from '../../ui/text.js';
import { Remarks } from '../remarks.js';

const TO_COME = ['created', 'updated', 'withdrawn'];

interface Props {
  parts: PublishResult['parts'];
  notes?: string[];
  isDryRun?: boolean;
}

export function PublishedParts({ parts, notes = [], isDryRun }: Props): VNode {
  return (
    <>
      <PagedList of={parts} keyOf={({ name }) => name}>
        {({ name, branch, outcome, items, files, url, problem, notes: own, title, body }) => (
          <li>
            <div class="row">
              <strong>
                <OutsideLink to={url}>
                  <Text value={name} />
                </OutsideLink>
              </strong>
              <Badge tone={outcome === 'failed' ? 'danger' : 'neutral'}>
                {isDryRun && TO_COME.includes(outcome) ? `would be ${outcome}` : outcome}
              </Badge>
              <span class="muted small">
                {countOf(items, 'item')}, {countOf(files, 'file')}, on <Text value={branch} />
              </span>
            </div>
            <Remarks problem={problem} notes={own} />
            {title !== undefined && (
              <details>
                <summary class="small">
                  <Text value={title} />
                </summary>
                <Code value={body ?? 'Only the first parts have their text in a preview.'} lenient />
              </details>
            )}
          </li>
        )}
      </PagedList>
      <Remarks notes={notes} />
    </>
  );
}
