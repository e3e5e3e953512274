import { nameCharacters } from '../../text/hidden-characters.js';
import type { Behavior } from '../settings.js';
import { isWellFormedGlob } from './glob.js';
import { familyOf, isTooWideToAllow, leadsFamily, parseParameter, parseRule } from './parse-rule.js';

/** Says why a rule is invalid, or where it will not do what it seems to. Messages do not repeat the rule. */
export function checkRule(text: string, behavior: Behavior): { error?: string; warnings: string[] } {
  const rule = parseRule(text);
  if ('error' in rule) return { error: rule.error, warnings: [] };
  const { tool, specifier } = rule;
  if (behavior === 'allow' && isTooWideToAllow(tool)) {
    return {
      warnings: ['it is skipped: an allow rule must name a tool, or one MCP server as in mcp__db__*'],
    };
  }
  if (specifier === undefined) return { warnings: [] };
  if (tool === 'WebSearch' && !parseParameter(specifier)) {
    return { error: 'WebSearch takes no specifier; write WebSearch', warnings: [] };
  }
  if (familyOf(tool) === 'domain' && !isDomainSpecifier(specifier, behavior)) {
    return {
      error: 'it must name a host without scheme, port or path, as in WebFetch(domain:example.com)',
      warnings: [],
    };
  }
  const warnings = [...listPastingFaults(specifier), ...listWarnings(tool, specifier, behavior)];
  return { warnings: warnings.filter((warning) => warning !== false) };
}

function listPastingFaults(specifier: string): (string | false)[] {
  const unseen = /[\p{Cf}\uFFFD]/u.exec(specifier)?.[0];
  return [
    unseen !== undefined &&
      `it has the invisible or garbled character ${nameCharacters(unseen)}; type it anew`,
    /^[^(]*\)[\s,;|]+[\w*.-]+\(/.test(specifier) &&
      'it is read as one rule; write each as its own entry of a list',
  ];
}

function isDomainSpecifier(specifier: string, behavior: Behavior): boolean {
  const parameter = parseParameter(specifier);
  if (parameter?.name === 'domain') return /^(?:[^\s/:]+|\[[\da-f:.]+\])$/i.test(parameter.value);
  return behavior !== 'allow' && parameter?.isPrimary === false && !parameter.value.startsWith('//');
}

function listWarnings(tool: string, specifier: string, behavior: Behavior): (string | false)[] {
  const family = familyOf(tool);
  const parameter = parseParameter(specifier);
  const isAllow = behavior === 'allow';
  if (parameter?.isPrimary && !(family === 'command' && parameter.value === '*')) {
    return [
      `"${parameter.name}:" is not matched as a parameter; write the value alone, as in Bash(rm *) or Read(.env)`,
    ];
  }
  if (family === 'command') {
    return [
      isAllow &&
        /^(?:\S+ (?:-\S+ )*)?\* +\w/.test(specifier) &&
        'a wildcard before the subcommand also matches any options there, and some options run programs',
      /:\*./s.test(specifier) && '":*" is special only at the end; here the colon must be in the command',
      isAllow &&
        /^(?:run_in_background|dangerouslyDisableSandbox|description):/.test(specifier) &&
        'only deny and ask rules can match a parameter',
      isAllow &&
        /^(?=[^'"]*\*)[^'"]*(?:&&|;|\|)/.test(specifier) &&
        'a pattern is matched against one command at a time; write a rule for each command',
    ];
  }
  if (family === 'read' || family === 'write') {
    return [
      isAllow &&
        !leadsFamily(tool) &&
        `it allows nothing; write ${family === 'read' ? 'Read' : 'Edit'}(${specifier})`,
      specifier.startsWith('!') && '"!" does not negate; it is matched as part of a name',
      /^[^{]*\{[^,]*,.*\}/.test(specifier) &&
        'braces are matched as part of a name; write a rule for each choice',
      !isWellFormedGlob(specifier) &&
        'the pattern is malformed, so its "[" or "\\" is matched as part of a name',
      /^\/(?:home|Users|etc|tmp|var|root)\//.test(specifier) &&
        `one "/" starts at the project or the settings file; for an absolute path write ${tool}(/${specifier})`,
    ];
  }
  return [
    isAllow && tool.startsWith('mcp__') && 'it allows nothing: only deny and ask rules can match a parameter',
  ];
}
