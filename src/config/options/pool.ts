export const poolOptions = {};
