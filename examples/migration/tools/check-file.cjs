// Checks one migrated file against the package as it was published.
const assert = require('node:assert');
const { readFileSync } = require('node:fs');
const { resolve } = require('node:path');
const { read } = require('./syntax.cjs');

const file = process.argv[2];
const before = read(readFileSync(require.resolve(`lodash/${file}`), 'utf8'));
const after = read(readFileSync(file, 'utf8'));

const wordsOf = ({ tokens }) =>
  tokens.map(({ type, value = type.label }) =>
    String(value?.pattern ?? value).replace(/^(const|let)$/, 'var'),
  );
assert.deepStrictEqual(wordsOf(after), wordsOf(before), 'More has changed than var, let and const');

const globalsOf = ({ scopes }) => scopes.globalScope.through.map(({ identifier }) => identifier.name);
assert.deepStrictEqual(globalsOf(after), globalsOf(before), 'A variable is used outside its new block');

for (const { name, defs, references } of after.scopes.scopes.flatMap(({ variables }) => variables))
  if (defs[0]?.parent?.kind === 'const')
    assert(references.filter((use) => use.isWrite()).length === 1, `The constant ${name} is assigned again`);

require(resolve(file));
