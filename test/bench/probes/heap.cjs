// Loaded into `serve`. Answers each message with the main thread's heap after a full collection,
// and the most memory that the process has held.
if (process.channel) {
  process.on('message', () => {
    globalThis.gc();
    const peakBytes = process.resourceUsage().maxRSS * 1024;
    process.send({ heapBytes: process.memoryUsage().heapUsed, peakBytes });
  });
  process.channel.unref();
}
