// The package's export. Every name here is a promise to its users; docs/library.md describes them.
export {
  type Config,
  type ConfigInput,
  configSchema,
  type MonitorConfig,
  monitorConfigSchema,
} from '../../schemas/config.js';
export { type Fact, factSchema } from '../../schemas/fact.js';
export { type Finding, findingSchema } from '../../schemas/finding.js';
export { type IngestedRecord, ingestRecord, type RecordOrigin } from './ingest.js';
export { attachmentMachine, mountMachine, volumeMachine } from './machines.js';
export {
  createMonitor,
  type FindingChange,
  type Monitor,
  type MonitorConfigInput,
} from './monitor.js';
export {
  type SimulatedFault,
  type Simulation,
  type SimulationOptions,
  simulate,
} from './simulate.js';
