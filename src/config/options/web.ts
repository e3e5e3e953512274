export const webOptions = {};
