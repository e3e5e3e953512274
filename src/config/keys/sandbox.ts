import { z } from 'zod';
import type { Field } from '../field.js';
import { ifTrusted, isManaged, strongest, type Layer } from '../layer.js';
import { resolvePath } from '../resolve-path.js';
import type { SandboxSettings } from '../settings.js';
import { readManagedSwitch } from './limits.js';

const flag = z.boolean();
const text = z.string().trim().min(1);

export function readSandbox(layers: readonly Layer[], demanded: boolean, userHome: string): SandboxSettings {
  const enabled = readSwitch(layers, 'enabled') === true || demanded;
  if (enabled) layers.forEach(noteUnsupported);
  const paths = (select: (layer: Layer, filesystem: Field) => Field): string[] =>
    unique(
      layers.flatMap((layer) =>
        readPaths(layer, select(layer, section(layer).get('filesystem').guard()), userHome),
      ),
    );
  return {
    enabled,
    isolateFiles: readSwitch(layers, 'isolateFiles') ?? true,
    isolateNetwork: readSwitch(layers, 'isolateNetwork') ?? true,
    allowedDomains: readDomains(layers),
    allowWrite: paths((layer, filesystem) => ifTrusted(layer, filesystem.get('allowWrite'))),
    denyRead: paths((_layer, filesystem) => filesystem.get('denyRead').guard()),
    denyWrite: paths((_layer, filesystem) => filesystem.get('denyWrite').guard()),
  };
}

function section(layer: Layer): Field {
  return layer.root.get('sandbox').guard();
}

/** Any file may turn a switch on; only a trusted one may turn it off. */
function readSwitch(layers: readonly Layer[], key: string): boolean | undefined {
  return strongest(layers, (layer) => {
    const field = section(layer).get(key).guard();
    return field.read(flag) || ifTrusted(layer, field).read(flag);
  });
}

function readDomains(layers: readonly Layer[]): string[] {
  const network = (root: Field): Field => root.get('sandbox').get('network');
  const managedOnly = readManagedSwitch(layers, (root) => network(root).get('allowManagedDomainsOnly'));
  const domains = layers.flatMap((layer) => {
    const field = ifTrusted(layer, network(layer.root).get('allowedDomains'));
    if (!managedOnly || isManaged(layer)) return field.list(text);
    if (!field.isEmpty) field.note(`${field.name} is ignored: managed settings set allowManagedDomainsOnly.`);
    return [];
  });
  return unique(domains);
}

function readPaths(layer: Layer, list: Field, userHome: string): string[] {
  return list.items().flatMap((item) => {
    const path = item.read(text)?.replace(/\/\*{1,2}$/, '/');
    if (path === undefined) return [];
    if (/[*?]/.test(path))
      item.note(
        `${item.name} is taken as a plain path, not a pattern. For a pattern, write a Read or Edit rule.`,
      );
    return [resolvePath(path, layer.folder, userHome)];
  });
}

function noteUnsupported(layer: Layer): void {
  const sandbox = section(layer);
  const network = sandbox.get('network');
  const fields = [
    sandbox.get('excludedCommands'),
    sandbox.get('filesystem').get('allowRead'),
    network.get('deniedDomains'),
    network.get('allowUnixSockets'),
  ];
  for (const field of fields) if (!field.isEmpty) field.note(`${field.name} has no effect in Holdfast.`);
}

function unique(values: string[]): string[] {
  return [...new Set(values)];
}
