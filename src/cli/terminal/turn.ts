import type { ResultView, TurnView } from '../../client/index.js';
import { colorsFor, plain, print, printJson, tell, visible, wantsJson } from './output.js';

/** 0 if all went well. What a model's calls did is the model's business, so only an `exec` answers for its calls. */
export function exitCodeOf(turn: TurnView): number {
  if (turn.status === 'running') return 0;
  const callFailed = turn.kind === 'exec' && turn.results.some(({ isError }) => isError);
  return turn.status !== 'completed' || turn.stopped !== undefined || callFailed ? 1 : 0;
}

export function printTurn(turn: TurnView, textShown: boolean = false): void {
  const json = wantsJson();
  const trouble =
    turn.error === undefined
      ? turn.stopped
      : `The turn ${turn.status === 'failed' ? 'failed' : 'was cancelled'}: ${turn.error}`;
  if (json) {
    printJson(turn);
  } else if (turn.status === 'running') {
    print(turn.turn);
    tell(`Running in session ${turn.session}. Follow it with: holdfast wait ${turn.turn}`);
  } else if (turn.kind === 'exec') {
    for (const result of turn.results) printResult(result, turn.results.length > 1);
    for (const message of turn.messages) tell(message);
  } else if (turn.output !== undefined) {
    print(forStdout(JSON.stringify(turn.output, undefined, 2)));
  } else if (turn.text && !textShown && !turn.wantsOutput) {
    print(forStdout(turn.text));
  }
  if (trouble) tell(trouble);
  if (!json && turn.status !== 'running' && turn.usage.requests > 0) tell(describeUsage(turn));
}

function describeUsage({ model, usage }: TurnView): string {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, cost, estimated } = usage;
  const count = (tokens: number): string => tokens.toLocaleString('en-US');
  const cached = cacheReadTokens > 0 ? ` (${count(cacheReadTokens)} cached)` : '';
  const tokens = `${count(inputTokens + cacheReadTokens + cacheWriteTokens)} tokens in${cached}, ${count(outputTokens)} out`;
  const price = cost === undefined ? 'no price known' : `${estimated ? 'about ' : ''}${dollars(cost)}`;
  return [model, tokens, price].filter(Boolean).join(' · ');
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

function printResult({ id, name, content, errorKind }: ResultView, withHeading: boolean): void {
  const colors = colorsFor(process.stdout);
  const heading = visible(`${errorKind ? '✗' : '✓'} ${id} ${name}${errorKind ? ` (${errorKind})` : ''}`);
  if (withHeading || errorKind) print(errorKind ? colors.red(heading) : colors.green(heading));
  const blocks =
    typeof content === 'string'
      ? [content]
      : content.map((block) =>
          block.type === 'text' ? block.text : `[${block.source.media_type}; --json has its data]`,
        );
  print(forStdout(blocks.join('\n')).replace(/\n$/, ''));
}

/** A pipe gets the text as it is. */
function forStdout(text: string): string {
  return process.stdout.isTTY ? plain(text) : text;
}
