import { checkImage } from '../checks.js';
import { reject } from '../protocol.js';
import { type GeminiModel, MAX_OUTPUT } from './models.js';
import type { GeminiBody, GeminiContent, GeminiPart } from './shape.js';
import { checkCallSignature, checkSignature } from './signatures.js';

export function checkGeminiRules(body: GeminiBody, model: GeminiModel | undefined): void {
  const { contents } = body;
  checkDeclarations(body);
  checkConfig(body, model);
  if (contents.at(-1)?.role !== 'user') reject('Requests ending with a model turn are not supported.');
  for (const [index, content] of contents.entries()) {
    checkPairing(contents[index - 1], content);
    checkParts(content, index, model);
  }
  checkSignatures(contents, model?.budget === undefined);
}

function checkDeclarations({ tools = [], toolConfig }: GeminiBody): void {
  if (toolConfig && tools.length === 0)
    reject('Function calling config is set without function_declarations.');
  const names = new Set<string>();
  for (const { name, parameters, parametersJsonSchema } of tools.flatMap(
    (tool) => tool.functionDeclarations,
  )) {
    if (names.has(name)) reject(`Duplicate function declaration found: ${name}`);
    names.add(name);
    if (parameters && parametersJsonSchema)
      reject(`${name}: parameters_json_schema must not be set when parameters is set.`);
    if (parametersJsonSchema && parametersJsonSchema.type !== 'object')
      reject(`${name}: parameters_json_schema must describe an object.`);
  }
}

function checkConfig({ generationConfig = {} }: GeminiBody, model: GeminiModel | undefined): void {
  const { maxOutputTokens = 0, thinkingConfig: { thinkingBudget: budget, thinkingLevel: level } = {} } =
    generationConfig;
  if (level && budget !== undefined)
    reject('You can only set only one of thinking budget and thinking level.');
  if (!model) return;
  // Gemini 4 goes on past one request's limit, by continuation.
  if (maxOutputTokens > MAX_OUTPUT && !model.id.startsWith('gemini-4'))
    reject(`maxOutputTokens is ${maxOutputTokens}, but the supported range is from 1 to ${MAX_OUTPUT}.`);
  if (level && !model.levels.includes(level))
    reject(`Thinking level ${level} is not supported for this model.`);
  if (budget === 0 && !(model.budget?.canBeZero ?? model.levels.includes('MINIMAL')))
    reject('Budget 0 is invalid. This model only works in thinking mode.');
  if (model.budget && budget && budget > 0 && (budget < model.budget.min || budget > model.budget.max))
    reject(
      `The thinking budget ${budget} is invalid. Please choose a value between ${model.budget.min} and ${model.budget.max}.`,
    );
}

function checkPairing(before: GeminiContent | undefined, { role, parts }: GeminiContent): void {
  const calls = before?.parts.flatMap((part) => part.functionCall ?? []) ?? [];
  const responses = parts.flatMap((part) => part.functionResponse ?? []);
  if (parts.some((part) => part.functionCall) && (role !== 'model' || before?.role !== 'user'))
    reject(
      'Please ensure that function call turn comes immediately after a user turn or after a function response turn.',
    );
  if (responses.length > 0 && (role !== 'user' || calls.length === 0))
    reject('Please ensure that function response turn comes immediately after a function call turn.');
  if (responses.length !== calls.length)
    reject(
      'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
    );
  for (const { id, name } of responses) {
    const found = calls.findIndex((call) => call.name === name && call.id === id);
    if (found === -1)
      reject(`The function response \`${name}\` does not match the id and name of a function call.`);
    calls.splice(found, 1);
  }
}

function checkParts({ parts }: GeminiContent, index: number, model: GeminiModel | undefined): void {
  if (parts.every((part) => part.text === '' && !part.thoughtSignature))
    reject(`contents.${index}: Unable to submit request because it must have a text parameter.`);
  for (const part of parts) {
    const nested = part.functionResponse?.parts ?? [];
    if (model?.budget && nested.length > 0)
      reject('Multimodal function responses are not supported for this model.');
    for (const { inlineData } of [part, ...nested])
      if (inlineData && !isPdf(inlineData))
        checkImage(`contents.${index}`, inlineData.mimeType, inlineData.data, 20);
  }
}

function checkSignatures(contents: GeminiContent[], insists: boolean): void {
  const isResponse = (part: GeminiPart) => part.functionResponse !== undefined;
  const turnStart = contents.findLastIndex(({ role, parts }) => role === 'user' && !parts.some(isResponse));
  for (const [index, { parts }] of contents.entries()) {
    const firstCall = parts.find((part) => part.functionCall);
    for (const part of parts) {
      const required = insists && index > turnStart && part === firstCall;
      if (part.functionCall)
        checkCallSignature(part.functionCall.name, part.thoughtSignature, required, index);
      else checkSignature(part.thoughtSignature);
    }
  }
}

function isPdf({ mimeType, data }: { mimeType: string; data: string }): boolean {
  return mimeType === 'application/pdf' && data.startsWith('JVBERi');
}
