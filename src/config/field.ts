import { getNodeValue, type Node } from 'jsonc-parser';
import type { z } from 'zod';
import { parseJsonc, placeOf, refuse, type JsonText } from './parse-jsonc.js';

interface Document extends JsonText {
  notices: string[];
}

/**
 * A key of a settings file, which may be absent. It holds every value of a key that is written twice, so
 * that lists add up where `JSON.parse` would keep only the last. `null` counts as absent.
 */
export class Field {
  private constructor(
    private readonly document: Document,
    readonly name: string,
    private readonly nodes: readonly Node[],
    private readonly isGuard: boolean = false,
  ) {}

  /** Problems that do not stop a turn are added to `notices`. */
  static parse({ path, text }: JsonText, notices: string[]): Field {
    const root = parseJsonc({ path, text });
    const garbled = text.indexOf('\uFFFD');
    if (garbled >= 0)
      notices.push(
        `${placeOf({ path, text }, garbled)}: this is not UTF-8, so it may be misread. Save the file as UTF-8.`,
      );
    return new Field({ path, text, notices }, '', root ? [root] : []);
  }

  get isEmpty(): boolean {
    return this.nodes.every((node) => node.children?.length === 0);
  }

  /** The last value, unchecked. */
  get raw(): unknown {
    const node = this.nodes.at(-1);
    return node && getNodeValue(node);
  }

  /** The same field, for which a wrong type stops the turn: ignoring it would drop a restriction. */
  guard(): Field {
    return new Field(this.document, this.name, this.nodes, true);
  }

  emptied(): Field {
    return new Field(this.document, this.name, []);
  }

  /** The same object without its other keys. */
  only(key: string): Field {
    const nodes = this.nodes.map((node) => ({
      ...node,
      children: node.children?.filter(({ children }) => children?.[0]?.value === key),
    }));
    return new Field(this.document, this.name, nodes, this.isGuard);
  }

  keys(): string[] {
    return [...new Set(this.properties().map(([key]) => key))];
  }

  /** A key that is written twice in this object, if there is one. */
  repeatedKey(): string | undefined {
    const keys = this.properties().map(([key]) => key);
    return keys.find((key, at) => keys.indexOf(key) !== at);
  }

  get(key: string): Field {
    const nodes = this.properties().flatMap(([name, node]) => (name === key ? [node] : []));
    return new Field(this.document, this.name ? `${this.name}.${key}` : key, nodes);
  }

  items(): Field[] {
    return this.childrenOf('array', 'a list in square brackets')
      .filter((node) => node.type !== 'null')
      .map((node, index) => new Field(this.document, `${this.name}[${index}]`, [node], this.isGuard));
  }

  list<T>(schema: z.ZodType<T>): T[] {
    return this.items().flatMap((item) => item.read(schema) ?? []);
  }

  read<T>(schema: z.ZodType<T>): T | undefined {
    if (this.nodes.length === 0) return undefined;
    if (this.nodes.length > 1) this.note(`${this.name} is set more than once; the last value holds.`);
    const result = schema.safeParse(this.raw);
    if (result.success) return result.data;
    const unquoted = schema.safeParse(unquote(this.raw));
    if (unquoted.success) return unquoted.data;
    const problems = result.error.issues.map(({ path, message }) =>
      [...path.map(String), message.replace(/^Invalid (input|option): /, '')].join(': '),
    );
    this.reject(`${this.name} is invalid (${problems.join('; ')})`);
    return undefined;
  }

  note(message: string, node: Node | undefined = this.nodes.at(-1)): void {
    this.document.notices.push(`${placeOf(this.document, node?.offset ?? 0)}: ${message}`);
  }

  /** @throws {InputError} always, with the field's place. */
  refuse(problem: string): never {
    refuse(placeOf(this.document, this.nodes.at(-1)?.offset ?? 0), problem);
  }

  private reject(problem: string, node: Node | undefined = this.nodes.at(-1)): void {
    if (this.isGuard) refuse(placeOf(this.document, node?.offset ?? 0), problem);
    this.note(`${problem}, so it is ignored.`, node);
  }

  private properties(): [string, Node][] {
    return this.childrenOf('object', 'an object in braces').flatMap(({ children: [key, value] = [] }) =>
      key && value && value.type !== 'null' ? [[String(key.value), value]] : [],
    );
  }

  private childrenOf(type: Node['type'], expected: string): Node[] {
    return this.nodes.flatMap((node) => {
      if (node.type === type) return node.children ?? [];
      this.reject(`${this.name} must be ${expected}; got ${node.type}`, node);
      return [];
    });
  }
}

/** Templates and forms write `"30"` and `"true"`, which can mean only one thing where text does not fit. */
function unquote(value: unknown): unknown {
  return typeof value === 'string' && /^(true|false|(0|[1-9]\d*)(\.\d+)?)$/.test(value)
    ? JSON.parse(value)
    : value;
}
