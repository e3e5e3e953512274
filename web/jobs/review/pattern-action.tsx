import type { VNode } from 'preact';
import { countOf } from '../../../src/text/count.js';
import { Notice } from '../../ui/badge.js';
import { Output } from '../../ui/output.js';
import { ActionForm, DropCommits, droppedCommits } from '../actions/form.js';

/** The keys are those that were shown at the click. Items that join the pattern later are left alone. */
export interface PatternAction {
  kind: 'Revert' | 'Redo';
  name: string;
  keys: string[];
}

const WARNINGS = {
  Revert:
    'Their changes leave the branch. Items that depend on them are blocked, and those that conflict are redone.',
  Redo: 'They run again from their first step, and their new changes replace the old on the branch.',
};

export function PatternActionDialog({
  job,
  asked: { kind, name, keys },
  onClose,
}: {
  job: string;
  asked: PatternAction;
  onClose: () => void;
}): VNode {
  return (
    <ActionForm
      title={`${kind} ${name.toLowerCase()}`}
      submit={`${kind} ${countOf(keys.length, 'item')}`}
      onClose={onClose}
      request={(fields) => (jobs) => {
        const request = { items: keys, dropCommits: droppedCommits(fields) };
        return kind === 'Revert' ? jobs.revert(job, request) : jobs.redo(job, request);
      }}
    >
      <Notice tone="warning">{WARNINGS[kind]}</Notice>
      <Output label="Its items" value={keys.join('\n')} />
      <DropCommits />
    </ActionForm>
  );
}
