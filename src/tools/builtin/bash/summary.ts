/** From the command itself: a description is only the model's claim about it. */
export function summarize(command: string): string {
  const line = command
    .trim()
    .slice(0, 200)
    .replace(/\s*\n\s*/g, ' ⏎ ')
    .replace(/[\uD800-\uDBFF]$/, '');
  return command.trim().length > 200 ? `${line}…` : line;
}
