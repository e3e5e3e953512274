/** Where a `tools/call` has its idempotency key in `_meta`, both to Holdfast and from it. */
export const KEY_META = 'holdfast/idempotencyKey';
