import type { HistoryQuery, IncidentHistory } from '../../../../schemas/incident-history.js';
import type {
  FindingDetail,
  FindingPage,
  FindingQuery,
  NodeAddress,
  NodeDetail,
  VolumeAddress,
  VolumeDetail,
  VolumePage,
  VolumeQuery,
} from '../../../../schemas/inspector.js';

/** Where the views get their data: a server, or a report in memory. Null is "not found". */
export interface Backend {
  findingGroups(query: FindingQuery, signal?: AbortSignal): Promise<FindingPage>;
  finding(id: string, signal?: AbortSignal): Promise<FindingDetail | null>;
  volumes(query: VolumeQuery, signal?: AbortSignal): Promise<VolumePage>;
  volume(address: VolumeAddress, signal?: AbortSignal): Promise<VolumeDetail | null>;
  node(address: NodeAddress, signal?: AbortSignal): Promise<NodeDetail | null>;
  history(query: HistoryQuery, signal?: AbortSignal): Promise<IncidentHistory>;
  /** The incident as Markdown. */
  postmortem(incident: string): Promise<string>;
}

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
