const LINK_KEPT_MS = 60_000;

/** The link has the console's origin, so it gets a type that no browser shows. */
export function saveFile(name: string, content: Uint8Array<ArrayBuffer>): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_KEPT_MS);
}
