import type { TargetedSubmitEvent, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { DAY_MS, HOUR_MS } from '../../../../schemas/duration.js';
import {
  type HistoryFilter,
  historyFilterSchema,
  offenderKindSchema,
} from '../../../../schemas/incident-history.js';
import { latestClock } from '../../incident-history.js';
import { sentence } from '../format.js';
import type { HistoryAddress } from '../route.js';
import { useLinks, useScope } from '../scope.js';
import { go } from '../shell/navigation.js';

const RECENT_MS = { 'Last hour': HOUR_MS, 'Last day': DAY_MS, 'Last week': 7 * DAY_MS };

/** A `datetime-local` field has no zone, and drops seconds that are zero. */
const toField = (iso = ''): string => iso.slice(0, 19);
const fromField = (text = ''): string | undefined =>
  text ? `${text}${text.length === 16 ? ':00' : ''}Z` : undefined;

function TimeField({ label, name }: { label: string; name: string }): VNode {
  return (
    <label class="history-time">
      {label} (UTC)
      <input
        name={name}
        type="datetime-local"
        step={1}
        min="1970-01-01T00:00"
        max="2999-12-31T23:59"
      />
    </label>
  );
}

/** It applies when it is submitted, since a half-typed date is a date too. */
export function HistoryFilters({
  address: { page: _, ...filter },
}: {
  address: HistoryAddress;
}): VNode {
  const links = useLinks();
  const { clusters } = useScope().status;
  const form = useRef<HTMLFormElement>(null);
  const [problem, setProblem] = useState<string | null>(null);
  const { cluster, namespace, from, to } = filter;
  const linkTo = (change: HistoryFilter): string => links.history({ ...filter, ...change });
  // A cluster that has been removed keeps its history.
  const names = new Set([...clusters.map((each) => each.cluster), ...(cluster ? [cluster] : [])]);
  const clock = latestClock(clusters, cluster);

  // Only a new address sets the fields, so that a live update leaves typing alone.
  useLayoutEffect(() => {
    const values = { cluster, namespace, from: toField(from), to: toField(to) };
    for (const [name, value = ''] of Object.entries(values)) {
      const field = form.current?.querySelector<HTMLInputElement>(`[name=${name}]`);
      if (field) field.value = value;
    }
    setProblem(null);
  }, [cluster, namespace, from, to]);

  function apply(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const typed = (name: string): string | undefined => String(data.get(name)).trim() || undefined;
    const { data: change, error } = historyFilterSchema.safeParse({
      cluster: typed('cluster'),
      namespace: typed('namespace'),
      from: fromField(typed('from')),
      to: fromField(typed('to')),
    });
    const [issue] = error?.issues ?? [];
    setProblem(issue ? sentence(`${issue.path.join()}: ${issue.message}`) : null);
    if (change) go(linkTo(change));
  }

  return (
    <form class="history-filters" aria-label="Filters" ref={form} onSubmit={apply}>
      <label>
        Cluster
        <select name="cluster">
          <option value="">All clusters</option>
          {[...names].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <label>
        Namespace
        <input name="namespace" autocomplete="off" autocapitalize="off" spellcheck={false} />
      </label>
      <TimeField label="From" name="from" />
      <TimeField label="To" name="to" />
      <button type="submit" class="primary">
        Apply
      </button>
      <div class="history-shortcuts">
        {clock &&
          Object.entries(RECENT_MS).map(([label, spanMs]) => (
            <a
              key={label}
              href={linkTo({
                from: new Date(Math.max(0, Date.parse(clock) - spanMs)).toISOString(),
                to: undefined,
              })}
            >
              {label}
            </a>
          ))}
        {(from ?? to) && <a href={linkTo({ from: undefined, to: undefined })}>Any time</a>}
        {Object.keys(filter).length > 0 && <a href={links.history()}>Clear filters</a>}
      </div>
      {offenderKindSchema.options.map(
        (kind) =>
          filter[kind] && (
            <p key={kind} class="history-note">
              Only {kind} <strong>{filter[kind]}</strong>.{' '}
              <a href={linkTo({ [kind]: undefined })}>Show every {kind}</a>
            </p>
          ),
      )}
      {problem && (
        <p class="history-note history-problem" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}
