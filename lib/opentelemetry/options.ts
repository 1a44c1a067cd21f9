import type { MeterProvider, TextMapPropagator, TracerProvider } from '@opentelemetry/api';

/** Each provider, and the propagator, is the global one unless it is given. */
export interface InstrumentOptions {
  readonly tracerProvider?: TracerProvider;
  readonly meterProvider?: MeterProvider;
  readonly propagator?: TextMapPropagator;
  /** False keeps message keys, which may be personal data, out of spans. */
  readonly recordKeys?: boolean;
}

type Check = readonly [expected: string, accepts: (value: unknown) => boolean];

const having = (method: string): Check => [
  `an object with a method ${method}`,
  (value) => typeof (value as Record<string, unknown> | null)?.[method] === 'function',
];

const CHECKS = new Map<string, Check>([
  ['tracerProvider', having('getTracer')],
  ['meterProvider', having('getMeter')],
  ['propagator', having('inject')],
  ['recordKeys', ['a boolean', (value) => typeof value === 'boolean']],
]);

/** @internal Checks the options, and gives a copy. */
export function checkOptions(options: unknown): InstrumentOptions {
  if (typeof options !== 'object' || options === null)
    throw new TypeError('instrument: options must be an object');
  for (const [name, value] of Object.entries(options)) {
    const check = CHECKS.get(name);
    if (!check) throw new TypeError(`instrument: there is no option "${name}"`);
    const [expected, accepts] = check;
    if (value !== undefined && !accepts(value))
      throw new TypeError(`instrument: ${name} must be ${expected}`);
  }
  return { ...options };
}
