import type { VNode } from 'preact';
import type { TurnRequest } from '../../src/client/index.js';
import { useDraft } from '../data/draft.js';
import { useResource } from '../data/resource.js';
import { linkTo, navigate } from '../shell/route.js';
import { FormDialog } from '../ui/form-dialog.js';

const BLANK = { prompt: '', cwd: '', host: '', model: '', mode: '' };
const MODES: Record<string, string> = {
  '': "The project's own",
  default: 'Ask before changes',
  acceptEdits: 'Accept edits',
  plan: 'Plan first',
};

/** Suggests the folders, models and hosts of recent sessions. */
export function StartDialog({ onClose }: { onClose: () => void }): VNode {
  const [draft, setDraft] = useDraft('new session', BLANK);
  const recent = useResource(
    (client) => client.sessions.page({ roots: true, order: 'active', limit: 100 }),
    [],
  );
  const sessions = recent.value?.sessions ?? [];
  const bind = (name: keyof typeof BLANK): { value: string; onInput(event: Event): void } => ({
    value: draft[name],
    onInput: (event) => setDraft({ ...draft, [name]: (event.currentTarget as HTMLInputElement).value }),
  });
  const hosts = sessions.map(({ host }) => host);
  return (
    <FormDialog
      title="New session"
      submit="Start"
      onClose={onClose}
      onSubmit={async (client) => {
        const { session } = await client.turns.submit({
          prompt: draft.prompt,
          cwd: draft.cwd.trim(),
          host: draft.host.trim() || undefined,
          model: draft.model.trim() || undefined,
          mode: (draft.mode || undefined) as TurnRequest['mode'],
        });
        setDraft(BLANK);
        onClose();
        navigate(linkTo('sessions', session));
      }}
    >
      <label class="field">
        What should it do?
        <textarea required autofocus rows={4} {...bind('prompt')} />
      </label>
      <label class="field">
        Folder
        <input
          required
          list="recent-folders"
          maxLength={4096}
          placeholder="An absolute path"
          {...bind('cwd')}
        />
      </label>
      <div class="session-fields">
        <label class="field">
          Model
          <input list="recent-models" maxLength={200} placeholder="The project's own" {...bind('model')} />
        </label>
        <label class="field">
          Mode
          <select {...bind('mode')}>
            {Object.entries(MODES).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </select>
        </label>
        <label class="field">
          Host
          <input list="recent-hosts" maxLength={200} placeholder="The service's own" {...bind('host')} />
        </label>
      </div>
      <p class="muted small">
        The console has no shell, so the session uses the worker's model key and variables. A key that only
        your shell has reaches the worker with <code>holdfast up --restart</code>.
      </p>
      <Suggestions id="recent-folders" values={sessions.map(({ workspace }) => workspace)} />
      <Suggestions id="recent-models" values={sessions.map(({ model }) => model)} />
      <Suggestions id="recent-hosts" values={hosts} />
    </FormDialog>
  );
}

function Suggestions({ id, values }: { id: string; values: (string | undefined)[] }): VNode {
  return (
    <datalist id={id}>
      {[...new Set(values)].map((value) => value && <option key={value} value={value} />)}
    </datalist>
  );
}
