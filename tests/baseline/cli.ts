import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.js';

/** Commands, arguments and flags, without their help: one line for each thing that a script may rely on. */
export function describeCli(command: Command = createProgram(), parent = ''): string[] {
  const path = `${parent} ${command.name()}`.trim();
  const given = command.registeredArguments;
  const needed = [
    `${given.filter(({ required }) => required).length} arguments`,
    ...command.options.filter(({ mandatory }) => mandatory).map(({ long }) => long),
  ];
  const values = (
    name: string,
    { argChoices = [], defaultValue }: { argChoices?: string[]; defaultValue?: unknown },
  ) => [
    ...argChoices.map((choice) => `${name} may be ${choice}`),
    ...(defaultValue === undefined ? [] : [`${name} is by default ${JSON.stringify(defaultValue)}`]),
  ];
  return [
    `${path} requires ${needed.join(', ')}`,
    ...command.aliases().map((alias) => `${path} is also called ${alias}`),
    ...given.flatMap((it, index) => [
      `${path} argument ${index + 1}${it.variadic ? '...' : ''}`,
      ...values(`${path} argument ${index + 1}`, it),
    ]),
    ...command.options.flatMap((it) => [
      ...[it.long, it.short].flatMap((flag) =>
        flag ? `${path} ${flag}${it.required ? ' VALUE' : it.optional ? ' [VALUE]' : ''}` : [],
      ),
      ...values(`${path} ${it.long}`, it),
    ]),
    ...command.commands.flatMap((inner) => describeCli(inner, path)),
  ];
}
