import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component, and that components can watch. */
export class Cell<T> {
  readonly #watchers = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (Object.is(value, this.current)) return;
    this.current = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Returns the way to stop. */
  watch(watcher: (value: T) => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setSeen] = useState(cell.value);
  useLayoutEffect(() => {
    setSeen(cell.value);
    return cell.watch(setSeen);
  }, [cell]);
  return cell.value;
}
