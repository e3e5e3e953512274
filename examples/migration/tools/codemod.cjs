// Turns one file's `var` into `const` or `let`, wherever that cannot change what the file does.
const { readFileSync, writeFileSync } = require('node:fs');
const { read } = require('./syntax.cjs');

const file = process.argv[2];
const source = readFileSync(file, 'utf8');
const { tokens, nodes, scopes } = read(source);

const isFunction = (node) => node.type.includes('Function');
const isLoop = (node) => /^(For|While|DoWhile)/.test(node.type);
const isInside = (node, outer) => node.start >= outer.start && node.end <= outer.end;

function isInLoop({ parent }) {
  return parent !== undefined && !isFunction(parent) && (isLoop(parent) || isInLoop(parent));
}

/** A hoisted function that is called above the declaration would meet the variable before it exists. */
function mayCallHoisted({ scope }, declarator) {
  const hoisted = scope.variables.filter(({ defs }) => defs[0]?.type === 'FunctionName');
  const runsEarly = ({ identifier }) =>
    identifier.start < declarator.end && !hoisted.some(({ defs }) => isInside(identifier, defs[0].node));
  return hoisted.some(({ references }) => references.some(runsEarly));
}

function canConvert(variable, declaration) {
  if (variable.defs.length > 1) return false;
  const declarator = variable.defs[0].node;
  const uses = variable.references.filter(({ identifier }) => !isInside(identifier, declarator.id));
  const isCaptured = uses.some(({ from }) => from.variableScope !== variable.scope);
  const isLoopVariable = declaration.parent.left === declaration;
  // In a loop, `var` is one variable for all rounds, and `let` is a new one for each.
  if (isInLoop(declaration) && (isCaptured || !(declarator.init || isLoopVariable))) return false;
  if (isCaptured && mayCallHoisted(variable, declarator)) return false;
  const start = isLoopVariable ? declaration.parent.right.end : declarator.end;
  return uses.every(
    ({ identifier }) => identifier.start >= start && isInside(identifier, declaration.parent),
  );
}

function keywordFor(declaration) {
  const { parent } = declaration;
  const isOwnScope =
    /^(Program|BlockStatement)$/.test(parent.type) ||
    parent.init === declaration ||
    parent.left === declaration;
  const variables = scopes.getDeclaredVariables(declaration);
  if (!isOwnScope || !variables.every((variable) => canConvert(variable, declaration))) return 'var';
  const isSetOnce = ({ defs: [{ node }], references }) =>
    (node.init || parent.left === declaration) && references.filter((use) => use.isWrite()).length === 1;
  return variables.every(isSetOnce) ? 'const' : 'let';
}

/** `const` is two letters longer, so the names that were lined up below the first move along. */
function realign(declaration) {
  if (declaration.declarations.at(-1).loc.start.line === declaration.loc.start.line) return [];
  return tokens
    .filter(
      (token, at) =>
        token.start > declaration.start &&
        isInside(token, declaration) &&
        token.loc.start.line > tokens[at - 1].loc.end.line,
    )
    .filter((token) => token.type.label !== 'template' && token.type.label !== '`')
    .map(({ start }) => ({ start, end: start, text: '  ' }));
}

const edits = nodes
  .filter((node) => node.type === 'VariableDeclaration' && node.kind === 'var')
  .flatMap((declaration) => {
    const text = keywordFor(declaration);
    const { start } = declaration;
    return [{ start, end: start + 'var'.length, text }, ...(text === 'const' ? realign(declaration) : [])];
  })
  .sort((a, b) => b.start - a.start || b.end - a.end);

const result = edits.reduce(
  (code, { start, end, text }) => code.slice(0, start) + text + code.slice(end),
  source,
);
if (result !== source) writeFileSync(file, result);
