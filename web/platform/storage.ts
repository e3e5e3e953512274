// A browser may forbid storage. The console then works until the page is closed.

/** `localStorage` is shared by all tabs, and lasts. `sessionStorage` is one tab's, and goes with it. */
type Place = 'localStorage' | 'sessionStorage';

export function recall(key: string, place: Place = 'localStorage'): string | undefined {
  try {
    return window[place].getItem(`holdfast.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string | undefined, place: Place = 'localStorage'): void {
  try {
    // Removed first, so that a value that does not fit leaves no older one to be taken for it.
    if (value === undefined || place === 'sessionStorage') window[place].removeItem(`holdfast.${key}`);
    if (value !== undefined) window[place].setItem(`holdfast.${key}`, value);
  } catch (error) {
    console.warn(`Cannot remember the ${key}`, error);
  }
}

export function forgetTab(): void {
  try {
    for (const key of Object.keys(sessionStorage))
      if (key.startsWith('holdfast.')) sessionStorage.removeItem(key);
  } catch (error) {
    console.warn('Cannot clear what this tab remembers', error);
  }
}
