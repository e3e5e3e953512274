const acorn = require('acorn');
const { analyze } = require('eslint-scope');

/** A CommonJS file's tokens, its variables, and its nodes, each of which knows its parent. */
exports.read = function read(source) {
  const tokens = [];
  const program = acorn.parse(source, { ecmaVersion: 2022, ranges: true, locations: true, onToken: tokens });
  const scopes = analyze(program, { ecmaVersion: 2022, nodejsScope: true });
  const nodes = [];
  (function visit(node, parent) {
    const children = Object.values(node).flat();
    nodes.push(Object.defineProperty(node, 'parent', { value: parent, configurable: true }));
    for (const child of children) if (typeof child?.type === 'string') visit(child, node);
  })(program);
  return { tokens, nodes, scopes };
};
