// A thread can lose its processor between two holds of a lock. A preloaded library makes that the
// rule for every thread but the main one.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { makeProducer } = require('../support/producer');
const { preloading } = require('../support/sanitizer');

const SLOW_LOCKS = `
  #define _GNU_SOURCE
  #include <dlfcn.h>
  #include <pthread.h>
  #include <unistd.h>
  int pthread_mutex_lock(pthread_mutex_t* mutex) {
    static int (*lock)(pthread_mutex_t*);
    if (!lock) lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    if (gettid() != getpid()) usleep(100);
    return lock(mutex);
  }`;

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('the event loop lives from the settling of a send until its report', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'slow-locks-'));
  const library = join(folder, 'slow-locks.so');
  const main = async () => {
    const p = makeProducer({ 'linger.ms': 0 });
    // After each wake, the handle decides anew whether the process must live.
    (function wakeAgain() {
      k.rd_kafka_auto_poll(p.rk, false);
      setImmediate(wakeAgain).unref();
    })();
    let isDone = false;
    process.once('beforeExit', () => console.log(`done: ${isDone}`));
    for (let i = 0; i < 50; i++) await p.sendAsync('a');
    isDone = true;
  };
  try {
    execFileSync('cc', ['-shared', '-fPIC', '-xc', '-', '-o', library], { input: SLOW_LOCKS });
    const result = await runProcess(main, null, undefined, preloading(library));
    expect(result).toEqual({ status: 0, stdout: 'done: true\n', stderr: '' });
  } finally {
    rmSync(folder, { recursive: true });
  }
});
