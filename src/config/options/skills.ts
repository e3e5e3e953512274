export const skillOptions = {};
