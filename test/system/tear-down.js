export default async function tearDown() {
  await globalThis.sharedBroker?.stop();
}
