// Loaded into `serve`. Answers each message with the heap in use after a full collection.
if (process.channel) {
  process.on('message', () => {
    globalThis.gc();
    process.send(process.memoryUsage().heapUsed);
  });
  process.channel.unref();
}
