# Moves lodash's modules from var to const and let. main.ts copies this file beside the repository that it makes,
# and sets $TOOLS to the folder with the codemod and the checks.
name: no-var
repo: lodash
items:
  # Not the bundles, which are built from the rest.
  glob: ['**/*.js', '!lodash.js', '!core.js', '!*.min.js']
task:
  run: node "$TOOLS/codemod.cjs" "$ITEM"
verify: node "$TOOLS/check-file.cjs" "$ITEM"
finalVerify: node --no-deprecation "$TOOLS/check-all.cjs"
branch: migrate/no-var
commit: 'Use const and let in {{item}}'
concurrency: 4
timeout: 2m
