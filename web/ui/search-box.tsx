import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const TYPING_MS = 200;

interface Props {
  /** Such as "Search sessions". */
  label: string;
  value: string | undefined;
  maxLength?: number;
  /** Called when the typing pauses, or on Enter. */
  onSearch: (text: string | undefined) => void;
}

export function SearchBox({ label, value = '', maxLength = 200, onSearch }: Props): VNode {
  const [typed, setTyped] = useState(value);
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  const search = useRef(() => {});
  search.current = () => {
    clearTimeout(timer.current);
    if (typed.trim() !== value) onSearch(typed.trim() || undefined);
  };
  // Back and links change the value too. A space that was just typed stays.
  useLayoutEffect(() => setTyped((now) => (now.trim() === value ? now : value)), [value]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  return (
    <input
      type="search"
      class="search-box"
      aria-label={label}
      placeholder={label}
      maxLength={maxLength}
      value={typed}
      onInput={({ currentTarget }) => {
        setTyped(currentTarget.value);
        clearTimeout(timer.current);
        timer.current = setTimeout(() => search.current(), TYPING_MS);
      }}
      onKeyDown={({ key, isComposing }) => key === 'Enter' && !isComposing && search.current()}
    />
  );
}
