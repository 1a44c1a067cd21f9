import { INT_MAX, integer, text } from './property';

/** The queue on disk. */
export const SPOOL_PROPERTIES = {
  'queue.spool.directory': text(
    '',
    'Keeps accepted messages in this directory until they settle, so that the next producer sends what a killed one left. Created if missing.',
  ),
  'queue.spool.max.kbytes': integer(
    1_048_576,
    [64, INT_MAX],
    'How many KiB of disk the spool may use before produce gives ENOBUFS. Each part has this limit.',
  ),
  'queue.spool.max.producers': integer(
    1,
    [1, 1024],
    'How many producers may use the directory at once, each in a part of its own. A living one sends what an ended one left.',
  ),
  'queue.spool.sync.ms': integer(
    1000,
    [0, 86_400_000],
    'The longest time before what the spool has written is synced to the device. With 0, an idempotent batch also waits for its sync.',
  ),
};
