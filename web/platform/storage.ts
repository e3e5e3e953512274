// A browser may forbid storage. The console then works until the page is closed.
export function recall(key: string): string | undefined {
  try {
    return localStorage.getItem(`holdfast.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string | undefined): void {
  try {
    if (value === undefined) localStorage.removeItem(`holdfast.${key}`);
    else localStorage.setItem(`holdfast.${key}`, value);
  } catch (error) {
    console.warn(`Cannot remember the ${key}`, error);
  }
}
