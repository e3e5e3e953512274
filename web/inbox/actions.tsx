import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalView } from '../../src/client/index.js';
import { formatCount } from '../../src/text/count.js';
import { useCan, useMe, useSeesOnlyInbox } from '../data/identity.js';
import { Notice } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { useShortcuts } from '../ui/shortcuts.js';
import { Text } from '../ui/text.js';
import type { Deciding, Reach } from './deciding.js';
import { ApproveAllDialog, DenyDialog } from './decision-dialogs.js';
import { Sending } from './decision-form.js';
import { EditDialog } from './edit-dialog.js';
import { GrantDialog } from './grant-dialog.js';
import { whyNotCounted } from './policies.js';

const MODES = [
  { mode: 'default', label: 'Then ask as usual', needsOperator: false },
  { mode: 'acceptEdits', label: 'Then accept edits', needsOperator: false },
  { mode: 'auto', label: 'Then use auto mode', needsOperator: true },
  { mode: 'dontAsk', label: 'Then deny what would ask', needsOperator: true },
  { mode: 'bypassPermissions', label: 'Then bypass permissions', needsOperator: true },
];

interface Props {
  request: ApprovalView;
  reach: Reach;
  deciding: Deciding;
  /** Present once every question has one. */
  answers?: Record<string, string>;
}

type Form = 'approve-all' | 'deny' | 'deny-all' | 'edit' | 'grant';

export function Actions({ request, reach, deciding, answers }: Props): VNode {
  const { kind, text, suggestions } = request;
  const { isReady, ending, fault, decide } = deciding;
  const isOperator = useCan('operator');
  const [mode, setMode] = useState('default');
  // The reach is kept as it was, so that a dialog's numbers do not change while it is read.
  const [open, setOpen] = useState<{ form: Form; reach: Reach }>();
  const opener = (form: Form, isOffered: boolean = true): (() => void) | undefined =>
    isOffered ? () => isReady && setOpen({ form, reach }) : undefined;

  const isCall = kind === 'permission';
  const obstacle = whyNotCounted(request, useMe());
  const mayGrant = !useSeesOnlyInbox() && !request.policies;
  const canApprove = isReady && !obstacle && (kind !== 'question' || answers !== undefined);
  const approve = (): void => {
    if (canApprove) decide({ behavior: 'allow', answers, mode: kind === 'plan' ? mode : undefined });
  };
  const approveAll = opener('approve-all', isCall && !obstacle && reach.count > 1);
  const grant = opener('grant', isCall && mayGrant && suggestions.length > 0);
  const edit = opener('edit', isCall && isOperator && text === undefined);
  const deny = opener('deny');
  useShortcuts({
    a: approve,
    A: approveAll,
    g: grant,
    e: edit,
    d: deny,
    D: opener('deny-all', reach.count > 1),
  });

  // A dialog stays open if someone else decides. Were it to vanish, what is being typed in it would act as shortcuts.
  const shared = open &&
    !ending?.isOwn && { request, reach: open.reach, deciding, onClose: () => setOpen(undefined) };
  return (
    <>
      {fault && !open && (
        <Notice tone="danger">
          <Text value={fault} />
        </Notice>
      )}
      {!ending && obstacle && (
        <p class="muted">
          <Text value={obstacle} />
        </p>
      )}
      {!ending && (
        <div class="request-actions row">
          <Button variant="primary" shortcut="a" disabled={!canApprove} onClick={approve}>
            {
              {
                permission: request.outdated === undefined ? 'Approve' : 'Approve anyway',
                question: 'Send answer',
                plan: 'Approve plan',
              }[kind]
            }
          </Button>
          {kind === 'plan' && (
            <select
              aria-label="Mode after the plan"
              value={mode}
              onChange={(event) => setMode(event.currentTarget.value)}
            >
              {MODES.filter((it) => isOperator || !it.needsOperator).map((it) => (
                <option key={it.mode} value={it.mode}>
                  {it.label}
                </option>
              ))}
            </select>
          )}
          <Button variant="danger" shortcut="d" disabled={!isReady} onClick={deny}>
            {kind === 'question' ? 'Decline…' : 'Deny…'}
          </Button>
          {edit && (
            <Button shortcut="e" disabled={!isReady} onClick={edit}>
              Edit…
            </Button>
          )}
          {grant && (
            <Button shortcut="g" disabled={!isReady} onClick={grant}>
              Grant rule…
            </Button>
          )}
          {approveAll && (
            <Button shortcut="⇧A" disabled={!isReady} onClick={approveAll}>
              Approve all {formatCount(reach.count)}…
            </Button>
          )}
          {!open && <Sending deciding={deciding} />}
        </div>
      )}
      {shared && open.form === 'approve-all' && <ApproveAllDialog {...shared} />}
      {shared && open.form.startsWith('deny') && (
        <DenyDialog {...shared} startsWithAll={open.form === 'deny-all'} />
      )}
      {shared && open.form === 'grant' && <GrantDialog {...shared} />}
      {shared && open.form === 'edit' && <EditDialog {...shared} />}
    </>
  );
}
