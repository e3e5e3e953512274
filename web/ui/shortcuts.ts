import { useLayoutEffect, useRef } from 'preact/hooks';

/** By `KeyboardEvent.key`. A key whose value is not a function does nothing. */
export type Shortcuts = Record<string, (() => void) | false | undefined>;

const TYPING = 'textarea, select, input:not([type=radio], [type=checkbox])';

/**
 * Keys are left alone while the person types, or a dialog is open and they are not `inDialog`. One that is held acts
 * once, unless it `repeats`.
 */
export function useShortcuts(
  shortcuts: Shortcuts,
  { repeats = false, inDialog = false }: { repeats?: boolean; inDialog?: boolean } = {},
): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useLayoutEffect(() => {
    function press(event: KeyboardEvent): void {
      const act = latest.current[event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey || (event.repeat && !repeats)) return;
      if ((!inDialog && document.querySelector('dialog[open]')) || (event.target as Element).matches(TYPING))
        return;
      event.preventDefault();
      act();
    }
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, [repeats, inDialog]);
}
