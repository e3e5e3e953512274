import { createRequire } from 'node:module';

/** The messages that the thread of the workflows handles, or that the SDK names as it loads there. */
const IN_THREAD = [
  'coresdk.workflow_activation.WorkflowActivation',
  'coresdk.workflow_completion.WorkflowActivationCompletion',
  'temporal.api.sdk.v1.ExternalStorageReference',
];

/**
 * A smaller form of the SDK's module that describes Temporal's messages. Each process, and each thread, builds an object
 * for every field in it as it starts. Left out are the API that administers Temporal Cloud, and the notes for
 * generators of code and documentation. The thread of the workflows builds only the namespaces that it uses.
 * @param {string} file
 * @returns {string}
 */
export function describeProtos(file) {
  const root = createRequire(import.meta.url)(file);
  const inThread = namespacesUnder(IN_THREAD.map((name) => root.lookupType(name)));
  const { nested } = root.toJSON();
  delete nested.temporal.nested.api.nested.cloud;
  delete nested.grpc.nested.gateway;
  const text = JSON.stringify(nested, (_, value) => {
    if (value?.extend) return undefined;
    return value?.requestType ? { ...value, options: undefined, parsedOptions: undefined } : value;
  });
  return `const { Root, roots } = require('protobufjs/light');
const all = JSON.parse(${JSON.stringify(text)});
const api = all.temporal.nested.api.nested;
if (!require('node:worker_threads').isMainThread)
  for (const name in api) if (!${JSON.stringify(inThread)}.includes(name)) delete api[name];
module.exports = (roots.__temporal = new Root()).addJSON(all);`;
}

/**
 * The namespaces of `temporal.api` that these types, and those of their fields, are in.
 * @param {import('protobufjs').Type[]} types
 * @returns {string[]}
 */
function namespacesUnder(types) {
  const reached = new Set(types);
  for (const type of reached)
    for (const field of type.fieldsArray ?? [])
      if (field.resolve().resolvedType) reached.add(field.resolvedType);
  const names = [...reached].flatMap(({ fullName }) => /^\.temporal\.api\.(\w+)/.exec(fullName)?.[1] ?? []);
  return [...new Set(names)];
}
