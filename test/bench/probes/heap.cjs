// Loaded into `serve`. Answers `memory` with the main thread's heap after a full collection,
// the most memory that the process has held, and the longest that its event loop was blocked.
// Answers `cpu` with the time that all its threads have run.
if (process.channel) {
  const delay = require('node:perf_hooks').monitorEventLoopDelay();
  delay.enable();
  process.on('message', (question) => {
    if (question === 'cpu') {
      const { user, system } = process.cpuUsage();
      process.send({ cpuMs: (user + system) / 1000 });
      return;
    }
    const blockedMs = delay.max / 1e6;
    globalThis.gc();
    const peakBytes = process.resourceUsage().maxRSS * 1024;
    process.send({ heapBytes: process.memoryUsage().heapUsed, peakBytes, blockedMs });
  });
  process.channel.unref();
}
