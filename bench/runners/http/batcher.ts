// What a service adds to a client that has no linger of its own.
import { job } from '../runner';
import { countDelivered } from './service';

/** Gives a function that collects messages. They go to `send` together, `lingerMs` after the first. */
export function batcher<Message>(
  send: (messages: Message[]) => Promise<unknown>,
): (message: Message) => void {
  let waiting: Message[] = [];

  async function sendWaiting(): Promise<void> {
    const messages = waiting;
    waiting = [];
    await send(messages);
    countDelivered(messages.length);
  }

  return (message) => {
    if (waiting.push(message) === 1) setTimeout(sendWaiting, job.lingerMs);
  };
}
