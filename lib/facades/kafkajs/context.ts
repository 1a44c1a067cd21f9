import type { Placement } from './messages/placement';
import type { Listeners } from './monitoring/events';
import type { Logger } from './monitoring/logger';
import type { ProducerOptions } from './options/producer';

/** @internal What the parts of one producer share. */
export interface ProducerContext {
  readonly options: ProducerOptions;
  readonly logger: Logger;
  readonly listeners: Listeners;
  readonly placement: Placement;
}
