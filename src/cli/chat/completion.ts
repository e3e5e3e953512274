// What Tab can make of the word at the cursor: a command, a skill or a file.
import { readdirSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { userHome } from '../../config/home.js';
import { endOf } from '../../text/clip.js';
import { ripgrep } from '../../tools/files/ripgrep.js';
import type { Draft } from './draft.js';
import { mentionOf, resolveTyped } from './mentions.js';

export interface Named {
  name: string;
  hint?: string;
  description: string;
}

export interface Suggestion {
  /** Replaces the word. */
  text: string;
  label: string;
  description?: string;
}

export interface Menu {
  /** Where the word begins. */
  from: number;
  suggestions: Suggestion[];
}

const MOST_SUGGESTIONS = 50;
const MOST_FILES = 100_000;
const LISTING_MS = 5000;
/** The model makes and removes files, so a listing is not used for longer. */
const FRESH_MS = 10_000;

export class Completer {
  #listing: { folder: string; at: number; files: string[] } | undefined;

  constructor(
    private readonly commands: () => Named[],
    private readonly folder: () => string,
    private readonly changed: () => void,
  ) {}

  menuFor({ text, cursor }: Draft): Menu | undefined {
    if (/^\S/.test(text.slice(cursor))) return undefined;
    const before = endOf(text.slice(0, cursor), 1000);
    const command = cursor === before.length ? /^\/(\S*)$/.exec(before) : null;
    const file = /(?<![^\s(])@(?:"([^"\n]*)|([^\s"]*))$/.exec(before);
    const word = command ?? file;
    if (!word) return undefined;
    const typed = word[1] ?? word[2] ?? '';
    const suggestions = command ? this.#commandsLike(typed) : this.#filesLike(typed);
    return suggestions.length > 0 ? { from: cursor - word[0].length, suggestions } : undefined;
  }

  #commandsLike(typed: string): Suggestion[] {
    return best(this.commands(), typed, ({ name }) => name).map(({ name, hint, description }) => ({
      text: `/${name} `,
      label: `/${name}${hint ? ` ${hint}` : ''}`,
      description,
    }));
  }

  #filesLike(typed: string): Suggestion[] {
    const known = /^(?:~|\.{0,2})\//.test(typed) ? [] : best(this.#files(), typed, (path) => path);
    // Files that git ignores, and those outside the folder, are found one folder at a time.
    const paths = known.length > 0 ? known : this.#entriesLike(typed);
    return paths.map((path) => ({
      text: path.endsWith('/') ? mentionOf(path).replace(/"$/, '') : `${mentionOf(path)} `,
      label: path,
    }));
  }

  #entriesLike(typed: string): string[] {
    const parent = typed.slice(0, typed.lastIndexOf('/') + 1);
    try {
      const entries = readdirSync(resolveTyped(parent, this.folder()), { withFileTypes: true });
      const paths = entries.map((entry) => `${parent}${entry.name}${entry.isDirectory() ? '/' : ''}`);
      return paths.filter((path) => path.startsWith(typed)).slice(0, MOST_SUGGESTIONS);
    } catch {
      return []; // What has been typed so far is no folder.
    }
  }

  /** The latest listing, which may be empty while the first is being made. */
  #files(): string[] {
    const folder = this.folder();
    const earlier = this.#listing?.folder === folder ? this.#listing : undefined;
    if (earlier && Date.now() - earlier.at < FRESH_MS) return earlier.files;
    const listing = (this.#listing = { folder, at: Date.now(), files: earlier?.files ?? [] });
    void listFiles(folder).then((files) => {
      listing.files = files;
      this.changed();
    });
    return listing.files;
  }
}

async function listFiles(root: string): Promise<string[]> {
  const files: string[] = [];
  const context = { signal: AbortSignal.timeout(LISTING_MS), userHome: userHome(process.env) };
  try {
    for await (const batch of ripgrep({ flags: ['--files'], root, separator: '\0' }, context)) {
      for (const path of batch) files.push(relative(root, path.toString()));
      if (files.length >= MOST_FILES) break;
    }
  } catch {
    // The time is up. The files found so far are still worth offering.
  }
  return files.sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
}

/** Those that hold what was typed. Those that begin with it, or whose last part does, come first. */
function best<T>(all: readonly T[], typed: string, nameOf: (one: T) => string): T[] {
  const wanted = typed.toLowerCase();
  const [exact, first, others]: [T[], T[], T[]] = [[], [], []];
  for (const one of all) {
    const name = nameOf(one).toLowerCase();
    if (!name.includes(wanted)) continue;
    (name === wanted
      ? exact
      : name.startsWith(wanted) || basename(name).startsWith(wanted)
        ? first
        : others
    ).push(one);
  }
  return [...exact, ...first, ...others].slice(0, MOST_SUGGESTIONS);
}
