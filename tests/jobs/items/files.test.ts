import { describe, expect, it } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { load, utf16 } from '../file/load.js';

function read(name: string, content: string | Buffer, more = '', env = {}) {
  const job = `isolation: none\ntask: { run: x }\nitems: { file: ${name}, ${more} }`;
  return load(scratch({ 'job.yaml': job, [name]: content }), { env });
}

const CSV = 'to,path\n€é,a.js\n"x, y",b c.js\n';
const ITEMS = [
  { key: 'a.js', columns: { to: '€é', path: 'a.js' } },
  { key: 'b c.js', columns: { to: 'x, y', path: 'b c.js' } },
];

describe('a file of items', () => {
  it.each([
    ['clean', 'i.csv', CSV],
    ['with a BOM and CRLF', 'i.CSV', `\uFEFF${CSV.replaceAll('\n', '\r\n')}`],
    ['in Windows-1252', 'i.csv', Buffer.from(CSV.replace('€', '\x80'), 'latin1')],
    ['with semicolons', 'i.csv', 'to;path\n€é;a.js\nx, y;b c.js'],
    ['with sep=', 'i.csv', 'sep=|\nto|path\n€é|a.js\nx, y|b c.js'],
    ['with blank rows and columns', 'i.csv', '\n,to,path,\n,,,\n,€é,a.js,\n\n,"x, y",b c.js,\n'],
    ['under a title', 'i.csv', `Files to move,\n\n${CSV}`],
    ['in other case, with spaces', 'i.csv', 'To , PATH\n€é , a.js \n "x, y", b c.js'],
    ['with its header again', 'i.csv', 'to,path\n€é,a.js\n\uFEFFto,path\n"x, y",b c.js'],
    ['above a row of totals', 'i.csv', `${CSV}Total,2`],
    ['between fences', 'i.csv', `\`\`\`csv\n${CSV}\`\`\`\n`],
    ['as TSV', 'i.tsv', 'to\tpath\n€é\ta.js\nx, y\tb c.js'],
    ["as Excel's Unicode text", 'i.txt', utf16('to\tpath\r\n€é\ta.js\r\nx, y\tb c.js')],
    ['as JSON', 'i.json', JSON.stringify(ITEMS.map((it) => it.columns))],
    [
      'as JSON that is named .jsonl',
      'i.jsonl',
      JSON.stringify(
        ITEMS.map((it) => it.columns),
        null,
        1,
      ),
    ],
    ['as wrapped JSON', 'i.json', JSON.stringify({ total: 2, rows: ITEMS.map((it) => it.columns) })],
    ['as JSON Lines', 'i.jsonl', '{"to":"€é","path":"a.js"}\r\n\r\n{"To":"x, y","Path":"b c.js"}'],
  ])('is read the same %s', async (_how, name, content) => {
    expect((await read(name, content)).items).toEqual(ITEMS);
  });

  it('keeps odd names as data', async () => {
    const names = ['-rf', '$(touch x)', `it's "so"`, '名前.js', '#12', '{{item}}', '__proto__'];
    expect((await read('i.txt', `${names.join('\r\n')}\r\n\r\n`)).keys).toEqual(names);
    expect((await read('i.json', JSON.stringify([...names, 'a\nb']))).keys).toEqual([...names, 'a\nb']);
    expect((await read('i.csv', 'path\n"a\nb"\nc;d\ne;f\ng"h')).keys).toEqual(['a\nb', 'c;d', 'e;f', 'g"h']);
  });

  it('keeps the digits of a large number', async () => {
    expect((await read('i.json', '[{"id": 12345678901234567890}]')).keys).toEqual(['12345678901234567890']);
  });

  it('takes its key from the named column, a usual one, or the first', async () => {
    expect((await read('i.csv', CSV, 'key: TO')).keys).toEqual(['€é', 'x, y']);
    expect((await read('i.csv', 'name,id\na,1')).keys).toEqual(['1']);
    expect(await read('i.csv', 'field,type\nname,text\nage,int')).toMatchObject({
      keys: ['name', 'age'],
      notices: expect.stringContaining('first column, field'),
    });
  });

  it('drops a repeated row, and says so', async () => {
    expect(await read('i.csv', `${CSV}€é,a.js`)).toMatchObject({
      items: ITEMS,
      notices: expect.stringContaining('1 duplicate: "a.js" (line 4)'),
    });
  });

  it.each([
    ['i.csv', `${CSV}other,a.js`, '', /lines 2 and 4 have the duplicate key "a.js"/],
    ['i.csv', `${CSV}other,`, '', /:4: this item has no path/],
    ['i.csv', `${CSV}x, y,c.js`, '', /:4: this row has 3 cells/],
    ['i.csv', `${CSV}"open,c.js`, '', /not valid CSV/],
    ['i.csv', 'src/a.js\nsrc/b.js', '', /:1: "src\/a.js" looks like an item/],
    ['i.csv', 'path,Path\na,b', '', /two columns/],
    ['i.csv', CSV, 'key: paht', /Did you mean path/],
    ['i.csv', 'path\n', '', /No items.*only a header/],
    ['i.txt', '\n\n', '', /No items/],
    ['i.xlsx', 'PK\x03\x04', '', /Save it as CSV/],
    ['i.json', '[\n"a"\n"b"]', '', /:3: not valid JSON/],
    ['i.json', '{"a": [], "b": []}', '', /several lists/],
    ['i.jsonl', '{"id":1}\n{"id":', '', /:2: not valid JSON/],
  ])('is refused with the cause: %s %j', async (name, content, more, message) => {
    await expect(read(name, content, more)).rejects.toThrow(message);
  });

  it.each([
    ['i.txt', 'a\nb\nc'],
    ['i.csv', 'path\na\nb\nc'],
    ['i.json', '[1,2,3]'],
    ['i.jsonl', '1\n2\n3'],
  ])('is held to the limit: %s', async (name, content) => {
    await expect(read(name, content, '', { HOLDFAST_MAX_JOB_ITEMS: '2' })).rejects.toThrow(/limit of 2/);
    expect((await read(name, content, '', { HOLDFAST_MAX_JOB_ITEMS: '3' })).keys).toHaveLength(3);
  });
});
