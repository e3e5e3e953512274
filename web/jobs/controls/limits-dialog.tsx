import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HoldfastClient, JobView } from '../../../src/client/index.js';
import { formatCount } from '../../../src/text/count.js';
import { FormDialog } from '../../ui/form-dialog.js';
import { formatCost } from '../../ui/measures.js';
import { toast } from '../../ui/toast.js';

const LIMITS = [
  { name: 'concurrency', label: 'Items at once', step: '1' },
  { name: 'maxTokens', label: 'Budget in tokens', step: '1' },
  { name: 'maxCost', label: 'Budget in money', step: 'any' },
] as const;

interface Props {
  job: JobView;
  onChange: () => void;
  onClose: () => void;
}

export function LimitsDialog({ job, onChange, onClose }: Props): VNode {
  const limits = { concurrency: job.concurrency, ...job.budget };
  // Only what has been typed is sent, so that what someone else changes meanwhile stands.
  const [typed, setTyped] = useState<Record<string, string>>({});
  const { tokens, cost } = job.usage;
  const save = async ({ jobs }: HoldfastClient): Promise<void> => {
    const changes = Object.entries(typed).flatMap(([name, text]) =>
      text ? [[name, Number(text)] as const] : [],
    );
    if (changes.length > 0) {
      await jobs.change(job.job, Object.fromEntries(changes)).finally(onChange);
      toast('The limits are changed.');
    }
    onClose();
  };
  return (
    <FormDialog title="Change the limits" submit="Save" onSubmit={save} onClose={onClose}>
      {LIMITS.map(({ name, label, step }) => (
        <label key={name} class="field">
          {label}
          <input
            type="number"
            min={step === 'any' ? 0 : 1}
            step={step}
            value={typed[name] ?? limits[name] ?? ''}
            required={limits[name] !== undefined}
            placeholder={limits[name] === undefined ? 'No limit' : undefined}
            onInput={({ currentTarget }) => setTyped({ ...typed, [name]: currentTarget.value })}
          />
        </label>
      ))}
      <p class="muted small">
        A budget counts what has been spent already: {formatCount(tokens)} tokens
        {cost !== undefined && ` (cost ${formatCost(cost)})`}. A paused job stays paused until it is resumed.
      </p>
    </FormDialog>
  );
}
