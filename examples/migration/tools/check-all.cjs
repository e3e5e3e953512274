// Checks the whole branch: every module loads, and the examples in lodash's own documentation give the same
// results with the migrated modules as with the published ones.
const assert = require('node:assert');
const { readdirSync, readFileSync } = require('node:fs');
const { resolve } = require('node:path');
const { inspect } = require('node:util');
const published = require('lodash');

/** Their results depend on chance or on the time. */
const UNREPEATABLE = /\b_\.(random|sample|sampleSize|shuffle|now|uniqueId|debounce|throttle|defer|delay)\b/;

function exampleOf(file) {
  const [, text = ''] = /@example\n([^]*?)\*\//.exec(readFileSync(file, 'utf8')) ?? [];
  return text.replace(/^ *\* ?/gm, '');
}

/** Runs an example with one function replaced, and returns what that function returned or threw each time. */
function resultsOf(example, name, implementation) {
  const results = [];
  const _ = published.runInContext();
  _[name] = Object.assign(function (...args) {
    const result = implementation.apply(this, args);
    results.push(inspect(result, { depth: 6 }).replace(/\n\s+at .*/g, ''));
    return result;
  }, implementation);
  try {
    // oxlint-disable-next-line typescript/no-implied-eval
    new Function('_', 'console', example)(_, { log: (value) => results.push(inspect(value)) });
  } catch (error) {
    results.push(error.message); // Some examples want a browser.
  }
  return results;
}

const files = [...readdirSync('.'), ...readdirSync('fp').map((name) => `fp/${name}`)].filter((name) =>
  name.endsWith('.js'),
);
// Both sides load everything, since the modules in fp/ change the others as they load.
for (const file of files) for (const path of [resolve(file), `lodash/${file}`]) require(path);

let examples = 0;
let results = 0;
for (const file of files.filter((name) => /^[a-z]\w+\.js$/.test(name))) {
  const name = file.slice(0, -'.js'.length);
  const example = exampleOf(file);
  if (!example.includes(`_.${name}(`) || UNREPEATABLE.test(example)) continue;
  const expected = resultsOf(example, name, require(`lodash/${file}`));
  assert.deepStrictEqual(resultsOf(example, name, require(resolve(file))), expected, `_.${name} has changed`);
  examples += 1;
  results += expected.length;
}
assert(examples > 0, 'No example was found');
console.log(
  `${files.length} modules load, and ${examples} examples give the same ${results} results as before.`,
);
