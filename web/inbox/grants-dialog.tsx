import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GrantView } from '../../src/client/index.js';
import { countOf } from '../../src/text/count.js';
import { gatherGrants, type Gathered } from '../../src/text/grant-wording.js';
import { useAction } from '../data/action.js';
import { messageOf } from '../data/client.js';
import { useMe } from '../data/identity.js';
import { useResource } from '../data/resource.js';
import { linkTo } from '../shell/route.js';
import { Badge, Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

/** Events do not refresh the list, and a revoked grant keeps its row, so that no other moves under the pointer. */
export function GrantsDialog({ onClose }: { onClose: () => void }): VNode {
  const grants = useResource((client) => client.grants.list(), []);
  return (
    <Dialog title="Grants" onClose={onClose}>
      <p class="muted">
        Each allows calls of its sessions and their sub-agents. Revoking one does not remove a rule that was
        saved to settings.
      </p>
      <Loaded resource={grants}>
        {(all) =>
          all.length === 0 ? (
            <Notice>No grant is in force.</Notice>
          ) : (
            <ul class="plain-list">
              {gatherGrants(all).map((gathered) => (
                <Row key={gathered.id} {...gathered} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Dialog>
  );
}

function Row({ id, grants }: Gathered<GrantView>): VNode {
  const [{ rule, session, by, createdAt }] = grants;
  const isShared = grants.length > 1;
  const [isOpen, setOpen] = useState(false);
  const { mayApprove } = useMe();
  const [isRevoked, setRevoked] = useState(false);
  const [fault, setFault] = useState<string>();
  const action = useAction((error) => setFault(messageOf(error)));
  const revoke = (): void => action.run((client) => client.grants.revoke(id).then(() => setRevoked(true)));
  return (
    <li class="grant">
      <div>
        <code>
          <Text value={rule} />
        </code>
        <p class="muted small">
          {isShared ? (
            countOf(grants.length, 'session')
          ) : (
            <a href={linkTo('sessions', session)}>
              <Text value={session} />
            </a>
          )}{' '}
          · by <Text value={by} /> · <Time at={createdAt} />
        </p>
        {fault && !isRevoked && (
          <Notice tone="danger">
            <Text value={fault} />
          </Notice>
        )}
      </div>
      {isRevoked ? (
        <Badge>Revoked</Badge>
      ) : (
        mayApprove && (
          <Button variant="danger" disabled={action.busy} onClick={revoke}>
            {isShared ? `Revoke in all ${grants.length}` : 'Revoke'}
          </Button>
        )
      )}
      {isShared && !isRevoked && (
        <details onToggle={() => setOpen(true)}>
          <summary class="muted small">Each session</summary>
          <ul class="plain-list">
            {isOpen && grants.map((grant) => <Row key={grant.id} id={grant.id} grants={[grant]} />)}
          </ul>
        </details>
      )}
    </li>
  );
}
