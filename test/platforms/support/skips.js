// The tests that cannot run somewhere, by their full names. `on` lists values of
// `process.platform`, and what a Node may be run through.
module.exports = [
  {
    on: ['win32'],
    reason: 'On Windows, a signal that is sent to a child ends it at once.',
    tests: [
      'it stops reading while the queue is full',
      'an interruption by SIGINT flushes what was read',
      'an interruption by SIGTERM flushes what was read',
      'an interruption does not send half a message',
      'an interruption gives up the second time',
      'without arguments it serves on the embedded cluster, and ends on SIGINT',
      'on SIGTERM it answers the request that awaits its acknowledgement, then ends',
      "the guide's loop ends on Ctrl-C, polling for 100 ms",
      "the guide's loop ends on Ctrl-C, polling for 0 ms",
    ],
  },
  {
    on: ['win32'],
    reason: "Windows' arguments are text, not bytes.",
    tests: ['-k', '-H', '-K', '-X', '-l'].map(
      (flag) => `bytes that are not UTF-8 after ${flag} exit with 2`,
    ),
  },
  {
    on: ['win32'],
    reason: 'Windows has no mkfifo.',
    tests: [
      'an interruption ends the wait on a named pipe',
      'the async calls do not need the shared thread pool',
    ],
  },
  {
    on: ['Wine'],
    reason: "Node's own fetch cannot connect under Wine 8.",
    tests: [
      'it says when a message fails and when no broker answers',
      "it carries a request's trace into the message, and serves metrics",
      'the queue has a depth, and what is refused or destroyed ends as an error',
      'options take the place of the globals, and can keep keys out',
    ],
  },
  {
    on: ['Wine', 'qemu'],
    reason: 'It runs the TypeScript compiler, which takes minutes here, and not the binary.',
    tests: [
      'every TypeScript sample in the docs compiles',
      'the generated files match their tables',
    ],
  },
  {
    on: ['qemu'],
    reason: "It would measure the emulator's memory and threads, for minutes.",
    tests: [
      '2,000 producers leave no descriptor, thread or memory behind',
      'a blocking loop that never lets the event loop run stays flat',
    ],
  },
  {
    on: ['qemu'],
    reason: "It preloads a library that it compiles for the host's processor.",
    tests: [
      'log_syslog passes its text on as text',
      'the event loop lives from the settling of a send until its report',
    ],
  },
  {
    on: ['qemu'],
    reason: 'It waits for calls fast enough to count as a burst, which may never come here.',
    tests: [
      'a lease covers several topics, object opaques, held payloads, headers and timestamps',
      ...[0, 1, 5].map(
        (ms) => `at linger.ms=${ms}, the end of a burst is sent with no further call`,
      ),
      'with a short linger, a lease ends as soon as the synchronous code does',
      'a handle may be destroyed before its lease is handed back',
      'a refusal in a burst is immediate',
      'a commit takes the whole burst, and nothing after it',
      'destroy counts the whole burst as undelivered',
      'an array that lies about its length harms no other message',
      'a failure that the broker brings about is reported for all that was accepted',
    ],
  },
];
