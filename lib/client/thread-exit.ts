// Notices that this thread is about to end, while it can still run JavaScript.
import { OTHER_RUNTIME } from '../base/other-runtime';

// Deno's globals. They are called bare, as they refuse a sandbox's `globalThis` for their receiver.
declare const addEventListener: EventTarget['addEventListener'];
declare const removeEventListener: EventTarget['removeEventListener'];

// Deno has no `exit` event after an uncaught error. Its global events tell of the error, and the
// process ends unless a listener of the program prevents that.
function watchForDenoCrash(action: () => void): () => void {
  // A later listener may yet prevent the crash, and no listener can be sure to run last. So this
  // waits until Deno itself asks the event, which it does once every listener has run.
  const onError = (event: Event): void => {
    const inherited = Object.getPrototypeOf(event) as Event;
    Object.defineProperty(event, 'defaultPrevented', {
      configurable: true,
      get(): boolean {
        const isPrevented = Reflect.get(inherited, 'defaultPrevented', event);
        if (!isPrevented && event.eventPhase === 0) action();
        return isPrevented;
      },
    });
  };

  let uncaught: unknown;
  const onRejection = (event: Event & { reason?: unknown }): void => {
    if (event.reason === uncaught && !event.defaultPrevented) action();
  };

  const onUncaught = (error: unknown, origin: string): void => {
    if (process.listenerCount('uncaughtException') > 0) return;
    if (process.hasUncaughtExceptionCaptureCallback()) return;
    // The global event for a rejection has passed already.
    if (origin === 'unhandledRejection') return action();
    // An exception from a CommonJS program's top level goes on as a rejection.
    uncaught = error;
    removeEventListener('unhandledrejection', onRejection);
    addEventListener('unhandledrejection', onRejection);
  };

  process.on('uncaughtExceptionMonitor', onUncaught);
  addEventListener('error', onError);
  return () => {
    process.off('uncaughtExceptionMonitor', onUncaught);
    removeEventListener('error', onError);
    removeEventListener('unhandledrejection', onRejection);
  };
}

/** Runs `action` when this thread exits, until the function that it returns is called. */
export function onThreadExit(action: () => void): () => void {
  process.on('exit', action);
  const stopWatchingForCrash = OTHER_RUNTIME === 'deno' ? watchForDenoCrash(action) : undefined;
  return () => {
    process.off('exit', action);
    stopWatchingForCrash?.();
  };
}
