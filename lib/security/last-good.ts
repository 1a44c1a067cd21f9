import { Refusal } from './refusal';

/**
 * Remembers what each file of an OIDC request last gave, so that a half-written or missing file
 * does not fail the request.
 */
export class LastGood {
  /** By property. It holds secrets in clear. */
  readonly values: Map<string, unknown>;
  readonly #warn: ((text: string) => void) | undefined;
  readonly #warnings = new Map<string, string>();

  constructor(values = new Map<string, unknown>(), warn?: (text: string) => void) {
    this.values = values;
    this.#warn = warn;
  }

  /** The result of `load`, or else its last result. With neither, throws the `Refusal` of `load`. */
  read<T>(property: string, load: () => T): T {
    try {
      this.values.set(property, load());
      this.#warnings.delete(property);
    } catch (error) {
      if (!(error instanceof Refusal) || !this.values.has(property)) throw error;
      if (this.#warnings.get(property) !== error.message)
        this.#warn?.(`Token requests keep the last good \`${property}\`: ${error.message}`);
      this.#warnings.set(property, error.message);
    }
    return this.values.get(property) as T;
  }
}
