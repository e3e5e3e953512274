import { z } from 'zod';
import type { Field } from '../field.js';
import { ifTrusted, strongest, type Layer } from '../layer.js';
import { parseMode, whyUnavailable, type ModeLimits, REACH } from '../mode.js';
import { MODES, type Mode } from '../settings.js';

export function readDefaultMode(layers: readonly Layer[], limits: ModeLimits): Mode | undefined {
  const trusted = layers.filter(({ mayWiden }) => mayWiden);
  const baseline = strongest(trusted, (layer) => readMode(layer, limits)) ?? 'default';
  return strongest(layers, (layer) => {
    const mode = readMode(layer, limits);
    const widens = mode !== undefined && REACH[mode] > REACH[baseline];
    return widens && ifTrusted(layer, fieldOf(layer)).isEmpty ? undefined : mode;
  });
}

function fieldOf(layer: Layer): Field {
  return layer.root.get('permissions').get('defaultMode');
}

function readMode(layer: Layer, limits: ModeLimits): Mode | undefined {
  const field = fieldOf(layer);
  const mode = parseOrNote(field);
  if (mode === undefined) return undefined;
  const isProjects = layer.source.layer === 'project' || layer.source.layer === 'local';
  const why =
    isProjects && REACH[mode] >= REACH.auto
      ? `a project cannot choose it; pass --mode ${mode} or set it in your user settings`
      : whyUnavailable(mode, limits);
  if (!why) return mode;
  field.note(`defaultMode ${mode} is ignored: ${why}.`);
  return undefined;
}

function parseOrNote(field: Field): Mode | undefined {
  const name = field.read(z.string());
  if (name === undefined) return undefined;
  // A flag is refused and typed again, but a file is only warned about, and to ignore `Plan` would widen rights.
  const plain = name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z]/g, '');
  try {
    return MODES.find((mode) => mode.toLowerCase() === plain) ?? parseMode(name);
  } catch (error) {
    field.note(`defaultMode is ignored. ${(error as Error).message}`);
    return undefined;
  }
}
