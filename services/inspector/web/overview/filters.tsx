import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { ruleSchema } from '../../../../schemas/rules.js';
import { FilterField } from '../filter-field.js';
import { type OverviewQuery, refiltered } from '../route.js';
import { useLinks, useScope } from '../scope.js';
import { go } from '../shell/navigation.js';
import { isFiltered } from './verdict.js';

interface ChoiceProps<Value extends string> {
  label: string;
  options: readonly Value[];
  value: Value | undefined;
  onChange(value: Value | undefined): void;
}

function Choice<Value extends string>({
  label,
  options,
  value,
  onChange,
}: ChoiceProps<Value>): VNode {
  // A link may name a value that is not on offer, and the box must still show it.
  const all = [...new Set([...options, ...(value ? [value] : [])])];
  return (
    <select
      aria-label={label}
      value={value ?? ''}
      onChange={(event) => onChange(all[event.currentTarget.selectedIndex - 1])}
    >
      <option value="">All {label.toLowerCase()}s</option>
      {all.map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}

/** The namespaces are read again at each visit to the field, not at each change in a cluster. */
function NamespaceField({ query }: { query: OverviewQuery }): VNode {
  const links = useLinks();
  const { backend } = useScope();
  const { cluster, namespace } = query;
  const [options, setOptions] = useState<string[]>([]);
  const [visits, setVisits] = useState(0);
  useEffect(() => {
    const stopped = new AbortController();
    backend
      .volumes({ cluster, namespace, include: 'namespaces', offset: 0, limit: 1 }, stopped.signal)
      .then(({ namespaces = [] }) => setOptions(namespaces))
      // The lists say when the server fails, and a namespace can still be typed.
      .catch(() => undefined);
    return () => stopped.abort();
  }, [backend, cluster, namespace, visits]);
  return (
    <FilterField
      id="namespace"
      label="Namespace"
      placeholder="Namespace"
      value={namespace}
      options={options}
      onChange={(chosen, how) => go(links.overview(refiltered(query, { namespace: chosen })), how)}
      onFocus={() => setVisits(visits + 1)}
    />
  );
}

export function Filters({ query }: { query: OverviewQuery }): VNode {
  const links = useLinks();
  const clusters = useScope().status.clusters.map(({ cluster }) => cluster);
  const linkTo = (change: OverviewQuery): string => links.overview(refiltered(query, change));
  const isResolved = query.status === 'resolved';
  return (
    <div class="overview-filters">
      {isFiltered(query) && <a href={links.overview({ status: query.status })}>Clear filters</a>}
      <Choice
        label="Cluster"
        options={clusters}
        value={query.cluster}
        onChange={(cluster) => go(linkTo({ cluster }))}
      />
      <NamespaceField query={query} />
      <Choice
        label="Rule"
        options={ruleSchema.options}
        value={query.rule}
        onChange={(rule) => go(linkTo({ rule }))}
      />
      <nav class="overview-switch" aria-label="Open or resolved findings">
        <a href={linkTo({ status: undefined })} aria-current={!isResolved}>
          Open
        </a>
        <a href={linkTo({ status: 'resolved' })} aria-current={isResolved}>
          Resolved
        </a>
      </nav>
    </div>
  );
}
