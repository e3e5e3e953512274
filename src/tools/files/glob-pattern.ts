import picomatch from 'picomatch';

/** Tests relative paths. As in .gitignore, a pattern without a slash is for a name at any depth. */
export function globMatcher(
  pattern: string,
  anchored: boolean = pattern.includes('/'),
): (path: string) => boolean {
  // Routers name folders `(group)`, which picomatch would take for a regular expression's group.
  const literal = /[?*+@!]\(/.test(pattern) ? pattern : pattern.replace(/(?<!\\)[()]/g, '[$&]');
  const matches = picomatch(literal, { dot: true, posix: true, flags: 's' });
  return (path) => matches(anchored ? path : path.slice(path.lastIndexOf('/') + 1));
}

/** Parts a pattern into its leading folders that hold no wildcard, and the rest. */
export function splitGlob(pattern: string): { base: string; rest: string } {
  const wildcard = pattern.search(/[*?[{\\]|[+@!]\(|^!/);
  const cut = pattern.lastIndexOf('/', wildcard === -1 ? Infinity : wildcard) + 1;
  return { base: pattern.slice(0, cut), rest: pattern.slice(cut) };
}
