// What it costs to load this package, in a process that has done nothing else.
import { idleBytes, loadPackage, peakBytes, printOutcome } from './runner';

const residentBefore = process.memoryUsage.rss();
const start = process.hrtime.bigint();
loadPackage('rdkafka-shim');
const loadSeconds = Number(process.hrtime.bigint() - start) / 1e9;
const loadBytes = process.memoryUsage.rss() - residentBefore;

const peak = peakBytes();
printOutcome({
  ...{ delivered: 0, messages: 0, seconds: 0 },
  ...{ idleBytes, warmPeakBytes: peak, peakBytes: peak },
  loadSeconds,
  loadBytes,
});
