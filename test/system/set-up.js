// Runs once before the system tests, and starts the broker that they share.
import './prepare.js';
import { startHurriedCluster } from './hurried-cluster.js';

export default async function setUp() {
  if (process.env.VOLSTATE_TEST_BROKERS) return;
  globalThis.sharedBroker = await startHurriedCluster();
  process.env.VOLSTATE_TEST_SHARED_BROKER = globalThis.sharedBroker.address;
}
