// The package's export. Every name here is a promise to its users; docs/library.md describes them.

export type { Attachment, Mount, Pod, Snapshot, Volume } from '../../machines/actual-state.js';
export { attachmentMachine } from '../../machines/attachment.js';
export type {
  ChartEvent,
  ChartListener,
  ClusterEvent,
  ClusterEventType,
  DetachEvent,
} from '../../machines/events.js';
export { mountMachine } from '../../machines/mount.js';
export { snapshotMachine } from '../../machines/snapshot.js';
export { volumeMachine } from '../../machines/volume.js';
export {
  type Config,
  type ConfigInput,
  configSchema,
  type MonitorConfig,
  monitorConfigSchema,
} from '../../schemas/config.js';
export { type Fact, factSchema } from '../../schemas/fact.js';
export { type Finding, findingSchema } from '../../schemas/finding.js';
export { type Incident, incidentSchema } from '../../schemas/incident.js';
export { incidentsOf } from './incidents.js';
export { type IngestedRecord, ingestRecord, type RecordOrigin } from './ingest.js';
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
