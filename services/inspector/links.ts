// The inspector's stable links. They are fragments, so they work in a file and under any path.
import type { VolumeAddress } from '../../schemas/inspector.js';

export const findingLink = (id: string): string => `#/findings/${encodeURIComponent(id)}`;

export const incidentLink = (incident: string, status: 'open' | 'resolved'): string =>
  `#/?${new URLSearchParams(status === 'open' ? { incident } : { incident, status })}`;

export function volumeLink({ cluster, name, id }: VolumeAddress): string {
  const query = new URLSearchParams({ cluster });
  if (name !== undefined) query.set('name', name);
  if (id !== undefined) query.set('id', String(id));
  return `#/volume?${query}`;
}
