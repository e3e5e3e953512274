/** Something a person supplied is wrong. The message names the cause; the CLI exits with 2, the API answers 400. */
export class InputError extends Error {
  override readonly name: string = 'InputError';
}
