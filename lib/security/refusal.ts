/** Security settings that cannot be used. Its message names the cause, and holds no secret. */
export class Refusal extends Error {}

/** The result of `work`, or the text of its refusal. */
export function orRefusal<T>(work: () => T): T | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** The result of a call to the addon, whose error becomes a refusal. */
export function refusing<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw new Refusal((error as Error).message);
  }
}

/** The message of what a caller's code threw. Its other fields often hold a request's secrets. */
export function messageOf(thrown: unknown): string {
  const message = (thrown as Partial<Error> | null | undefined)?.message ?? thrown;
  return typeof message === 'string' && message !== '' ? message : 'no reason was given';
}
