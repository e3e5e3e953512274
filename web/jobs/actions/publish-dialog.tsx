// Nothing is pushed from here that has not been previewed with the very same options.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ActionView, PublishRequest, PublishResult } from '../../../src/client/index.js';
import { countOf } from '../../../src/text/count.js';
import { Notice } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { Loaded } from '../../ui/states.js';
import { Prose, Text } from '../../ui/text.js';
import { showAction, useAsking } from './asking.js';
import { fieldsOf, Refusal, TokenNote } from './form.js';
import { PublishFields, publishOptionsOf } from './publish-fields.js';
import { PublishedParts } from './published-parts.js';
import { describeAction, useFollowedAction } from './status.js';

interface Previewed {
  action: ActionView;
  options: PublishRequest;
}

export function PublishDialog({ job, onClose }: { job: string; onClose: () => void }): VNode {
  const [previewed, setPreviewed] = useState<Previewed>();
  /** Undefined once a field has changed, so that an answer which comes later is not taken for the new options'. */
  const asked = useRef<PublishRequest>(undefined);
  const asking = useAsking((action) => setPreviewed(asked.current && { action, options: asked.current }));
  return (
    <Dialog title="Publish" onClose={onClose}>
      <form
        class="stack"
        onInput={() => setPreviewed((asked.current = undefined))}
        onSubmit={(event) => {
          event.preventDefault();
          if (previewed) return;
          const options = publishOptionsOf(fieldsOf(event.currentTarget));
          asking.ask((jobs) => jobs.publish(job, { ...(asked.current = options), dryRun: true }));
        }}
      >
        <PublishFields />
        <TokenNote job={job} />
        <Refusal of={asking} />
        <div class="row">
          <Button
            type="submit"
            variant={previewed ? 'plain' : 'primary'}
            disabled={asking.busy || previewed !== undefined}
          >
            Preview the parts
          </Button>
          <span class="muted small">A preview pushes nothing.</span>
        </div>
      </form>
      {previewed && <Preview {...previewed} onDiscard={() => setPreviewed(undefined)} onClose={onClose} />}
    </Dialog>
  );
}

function Preview({
  action,
  options,
  onDiscard,
  onClose,
}: Previewed & { onDiscard: () => void; onClose: () => void }): VNode {
  const resource = useFollowedAction(action.job, action.action);
  const asking = useAsking((asked) => (onClose(), showAction(asked)));
  return (
    <section class="stack" aria-label="Preview">
      <Loaded resource={resource}>
        {(shown) => {
          const result = shown.result as Partial<PublishResult> | undefined;
          const { parts = [], remote, target } = result ?? {};
          return (
            <>
              {(shown.status !== 'succeeded' || parts.length === 0 || !remote) && (
                <Notice tone={shown.status === 'failed' ? 'danger' : 'neutral'}>
                  <div class="action-summary" tabIndex={0}>
                    <Prose value={describeAction(shown)} lenient />
                  </div>
                </Notice>
              )}
              {shown.status === 'failed' && (
                <div>
                  <Button onClick={onDiscard}>Discard this preview</Button>
                </div>
              )}
              {parts.length > 0 && (
                <>
                  <PublishedParts parts={parts} notes={result?.notes} isDryRun />
                  <Notice tone="warning">
                    Publishing verifies {countOf(parts.length, 'part')}, <strong>pushes</strong> to{' '}
                    {remote ? <Text value={remote} /> : "each repository's remote"}, and opens, updates or
                    withdraws pull requests
                    {target && (
                      <>
                        {' '}
                        into <Text value={target} />
                      </>
                    )}
                    . Items that land in the meantime go too.
                  </Notice>
                  <Refusal of={asking} />
                  <div>
                    <Button
                      variant="primary"
                      disabled={asking.busy}
                      onClick={() => asking.ask((jobs) => jobs.publish(action.job, options))}
                    >
                      Push and publish
                    </Button>
                  </div>
                </>
              )}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
