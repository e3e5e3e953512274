export const agentOptions = {};
