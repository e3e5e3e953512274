/** What could reorder the text around it, or drive a terminal that it is pasted into. */
export const CONTROLS = /((?:[^\P{Cc}\n\t]|\p{Bidi_Control})+)/u;

/** Those, and all that is drawn as nothing or passes for a plain space or line break. */
export const HIDDEN =
  /((?:(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;

/** Such as "U+202E U+200B". */
export function nameCharacters(run: string): string {
  return Array.from(
    run,
    (char) => `U+${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`,
  ).join(' ');
}
