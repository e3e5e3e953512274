import { useEffect } from 'preact/hooks';

/** Calls `beat` at this interval while `isOn` and the tab is in sight: for what changes without an event. */
export function usePulse(beat: () => void, everyMs: number, isOn: boolean): void {
  useEffect(() => {
    if (!isOn) return undefined;
    const timer = setInterval(() => document.hidden || beat(), everyMs);
    // What stops the pulse may itself be the last change.
    return () => (clearInterval(timer), beat());
  }, [beat, everyMs, isOn]);
}
