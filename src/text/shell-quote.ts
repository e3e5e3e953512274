/** The text as one word of a POSIX shell, in which nothing is expanded. */
export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The same, for a command that a person reads: quoted only if it has to be. */
export function asShellWord(text: string): string {
  return /^[\w.:/@-]+$/.test(text) ? text : singleQuoted(text);
}
