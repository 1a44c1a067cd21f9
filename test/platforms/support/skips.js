// The tests that cannot run somewhere, by their full names. `on` lists values of
// `process.platform`, what a Node may be run through, and the runtimes other than Node.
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
      'with a spool it answers 202 in an outage, ends, and sends after the next start',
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
    reason: "Windows' command line ends at 32,767 characters.",
    tests: ['a message can have 40,000 headers'],
  },
  {
    on: ['win32'],
    reason: 'It swaps a symbolic link to a folder, as Kubernetes does on Linux.',
    tests: [
      'a new connection presents the pair behind a swapped link',
      ...[
        'key does not belong to its certificate',
        'ssl.key.location` is cut short',
        'certificate.location` holds no certificate',
        'ssl.key.location` cannot be read: no such file',
      ].map((warning) => `the last good pair stays, with one warning: /${warning}/`),
      ...['file', 'folder'].map(
        (kind) => `a CA ${kind} gains and loses trust, and keeps it while half written`,
      ),
    ],
  },
  {
    on: ['win32'],
    reason: 'Windows has no mkfifo.',
    tests: [
      'a named pipe is read to its end',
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
    ],
  },
  {
    on: ['Wine', 'qemu', 'bun', 'deno'],
    reason: 'It runs the TypeScript compiler, which is slow here, and not the binary.',
    tests: [
      'every TypeScript sample in the docs compiles',
      'the generated files match their tables',
      'right use compiles under strict settings, and each marked misuse does not',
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
  {
    on: ['bun', 'deno'],
    reason: "It needs Node's own source maps.",
    tests: ['with source maps, a stack trace names the function and its TypeScript file'],
  },
  {
    on: ['bun', 'deno'],
    reason: "Their `process.hrtime` does not count from the same moment as the system's clock.",
    tests: ['requests are tracked with their broker, type and time, between start and stop'],
  },
  {
    on: ['bun', 'deno'],
    reason: 'They read a named pipe as a file, and no signal ends that read.',
    tests: ['an interruption ends the wait on a named pipe'],
  },
  {
    on: ['bun', 'deno'],
    reason: 'Their `process.report` does not list the libraries that are loaded.',
    tests: ["the binary that is loaded is the one for this Node's C library"],
  },
  {
    on: ['bun'],
    reason: "Bun's own TLS trusts SSL_CERT_FILE in spite of that flag, and so does a producer.",
    tests: ['with --use-bundled-ca, both Node and a producer trust the CA: false'],
  },
  {
    on: ['bun'],
    reason: 'It sets `process.env` for the Kerberos library, which on Bun no C library sees.',
    tests: ['kerberos a keytab, with and without TLS', 'kerberos the ticket cache'],
  },
  {
    on: ['bun'],
    reason: "Bun's count of ArrayBuffers' memory does not fall when a buffer is freed.",
    tests: ['the buffer is freed by its report in a loop that only polls'],
  },
  {
    on: ['deno'],
    reason: "Deno's `terminate` does not stop a busy worker, nor wait for an idle one to end.",
    tests: [
      'workers that die hold no room, and what they queued is sent',
      'workers can own the producer, which ends with them',
      'the bytes are copied in a worker, which may end at any time',
      'under load workers that own producers can be terminated in any call',
      'a worker that owns a producer sends its queue when it is terminated',
      'ending while another part is being sent a worker that is terminated gives the part up',
    ],
  },
  {
    on: ['deno'],
    reason: 'On Deno, no signal ends a read of standard input.',
    tests: [
      'an interruption by SIGINT flushes what was read',
      'an interruption by SIGTERM flushes what was read',
      'an interruption does not send half a message',
      'an interruption gives up the second time',
    ],
  },
  {
    on: ['deno'],
    reason: 'It starts Deno through a shell, without the permissions that the command needs.',
    tests: ['a terminal shows progress, and clears it for the summary'],
  },
  {
    on: ['deno'],
    reason: "It starts a child with Node's `--input-type` or `-r`, which Deno does not follow.",
    tests: [
      'a process lives until every result is told, and then ends, with nothing closed',
      'retry leaves a message that its own timeout would drop',
      'drop asks on a terminal, and refuses without one',
    ],
  },
  {
    on: ['deno'],
    reason: 'Deno starts threads and opens descriptors of its own as it runs.',
    tests: ['2,000 producers leave no descriptor, thread or memory behind'],
  },
  {
    on: ['deno'],
    reason: 'It wakes a handle without end, and Deno does not exit while a wake is pending.',
    tests: ['the event loop lives from the settling of a send until its report'],
  },
  {
    on: ['deno'],
    reason: "Deno's TLS server, which the test uses, ignores `ecdhCurve`.",
    tests: ['the connection fails without a common curve'],
  },
  {
    on: ['deno'],
    reason: "Deno's own TLS ignores `--use-openssl-ca` in NODE_OPTIONS. A producer follows it.",
    tests: ['with NODE_OPTIONS, both Node and a producer trust the CA: true'],
  },
];
