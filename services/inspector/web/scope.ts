import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Report, Status } from '../../../schemas/inspector.js';
import type { Backend } from './backend/backend.js';
import { reportBackend } from './backend/report.js';
import { HOME_LINKS, type Links } from './route.js';

/** What is being looked at: a server's data, or a report. */
export interface Scope {
  backend: Backend;
  status: Status;
  /** Changes whenever an answer may have. */
  revision: string;
  isDisconnected: boolean;
  report: Report | null;
}

export const reportScope = (report: Report): Scope => ({
  backend: reportBackend(report),
  status: report.status,
  revision: '',
  isDisconnected: false,
  report,
});

export const ScopeContext = createContext<Scope | null>(null);

export function useScope(): Scope {
  const scope = useContext(ScopeContext);
  if (!scope) throw new Error('a view was drawn outside a scope');
  return scope;
}

export const clockOf = ({ clusters }: Status, name: string): string | null =>
  clusters.find(({ cluster }) => cluster === name)?.clock ?? null;

export const LinksContext = createContext<Links>(HOME_LINKS);

/** Links that stay within the scope. */
export const useLinks = (): Links => useContext(LinksContext);
