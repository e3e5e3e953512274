import { expect, test } from 'vitest';
import { checkMode, parseMode } from '../../src/config/mode.js';

const open = { restricted: false, bypassDisabled: false, autoDisabled: false };

test('manual is another name for default', () => {
  expect([parseMode('manual'), parseMode('plan')]).toEqual(['default', 'plan']);
});

test('a misspelt mode is refused with the nearest name', () => {
  expect(() => parseMode('accept-edits')).toThrow('Did you mean acceptEdits?');
});

test('a mode that the settings rule out is refused with the cause', () => {
  expect(() => checkMode('bypassPermissions', open)).not.toThrow();
  expect(() => checkMode('bypassPermissions', { ...open, restricted: true })).toThrow('--restricted');
  expect(() => checkMode('bypassPermissions', { ...open, bypassDisabled: true })).toThrow('disableBypass');
  expect(() => checkMode('auto', { ...open, autoDisabled: true })).toThrow('disableAutoMode');
});
