// A user's workflows, which reach Holdfast through the package's own exports.
import { runTurn, type TurnOptions, type TurnRequest } from 'holdfast/temporal';

export function oneTurn(request: TurnRequest, options?: TurnOptions) {
  return runTurn(request, options);
}
