import type { VNode } from 'preact';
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
      <FilterField
        id="namespace"
        label="Namespace"
        placeholder="Namespace"
        value={query.namespace}
        onChange={(namespace) => go(linkTo({ namespace }), query.namespace ? 'replace' : 'assign')}
      />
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
