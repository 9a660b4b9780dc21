// The monitor's front door. Nothing outside this folder imports its other files.
export { Cache, type Observer, type Reconciled, type Timing } from './cache/cache.js';
export { nameOf, uniqueKey } from './cache/names.js';
export { type FindingChange, type IncidentChange, timeText } from './cache/open-findings.js';
export { type Instance, LINKS, type SourceRecord, type VolumeRecord } from './cache/records.js';
export { RestoredRows, type Row, type RowsByTable } from './cache/rows.js';
export { allRows, type StateRow } from './cache/table.js';
export { censusOf } from './census.js';
export { notUnderstood } from './error-messages.js';
export { MonitorFault, type SetAside, setAsideSchema, sizeOf } from './faults.js';
export { Fleet } from './fleet.js';
export { type InProgress, operationsInProgress, type Underway } from './in-progress.js';
export { Monitor, runAtOnce, type Turns } from './monitor.js';
export { namesObject, type ObjectName, type VolumeStates, volumesOf } from './named-object.js';
export { nodeStateOf } from './node-state.js';
export { blindSpotsOf, isStartingOrListing } from './sources/blind-spots.js';
export { claimOf, instancesOf, keyOf, namesOf, placeOf } from './subjects.js';
