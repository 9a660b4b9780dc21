// The bar across the top, and the main region under it.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { FilterField } from '../filter-field.js';
import {
  HOME_LINKS,
  PASTE_LINK,
  PASTED_LINKS,
  type Route,
  RUN_LINK,
  refiltered,
} from '../route.js';
import { LinksContext } from '../scope.js';
import { recall, remember } from '../storage.js';
import { Keys, SEARCH_ID } from './keys.js';
import { go, pageKey } from './navigation.js';
import './frame.css';

const SCHEMES = { Auto: 'light dark', Light: 'light', Dark: 'dark' };
const isScheme = (value: string | null): value is string =>
  Object.values(SCHEMES).includes(value ?? '');

function ThemeSwitch(): VNode {
  const [scheme, setScheme] = useState(() => {
    const kept = recall('localStorage', 'colorScheme');
    return isScheme(kept) ? kept : SCHEMES.Auto;
  });
  useLayoutEffect(() => {
    document.documentElement.dataset.scheme = scheme;
  }, [scheme]);
  function choose(value: string): void {
    remember('localStorage', 'colorScheme', value);
    setScheme(value);
  }
  return (
    <select
      aria-label="Theme"
      value={scheme}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {Object.entries(SCHEMES).map(([name, value]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}

interface FrameProps {
  route: Route;
  canPaste: boolean;
  hasRun?: boolean;
  /** A badge that says where the data comes from. */
  origin: VNode;
  children: ComponentChildren;
}

export function Frame({ route, canPaste, hasRun, origin, children }: FrameProps): VNode {
  const { view, isPasted } = route;
  const links = isPasted ? PASTED_LINKS : HOME_LINKS;
  const query = view.name === 'overview' ? view.query : {};
  const main = useRef<HTMLElement>(null);
  const page = pageKey(route);
  const shownPage = useRef(page);

  useLayoutEffect(() => {
    if (shownPage.current === page) return;
    shownPage.current = page;
    scrollTo(0, 0);
    const isSearching = view.name === 'overview' && document.activeElement?.id === SEARCH_ID;
    if (!isSearching) main.current?.focus({ preventScroll: true });
  }, [page]);

  return (
    <LinksContext.Provider value={links}>
      <header class="top-bar">
        <button type="button" class="skip-link" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <strong class="top-name">volstate</strong>
        <nav aria-label="Pages">
          {hasRun && (
            <a href={RUN_LINK} aria-current={view.name === 'run' ? 'page' : undefined}>
              Run
            </a>
          )}
          <a href={links.overview()} aria-current={view.name === 'overview' ? 'page' : undefined}>
            Overview
          </a>
          <a href={links.history()} aria-current={view.name === 'history' ? 'page' : undefined}>
            History
          </a>
          {canPaste && (
            <a href={PASTE_LINK} aria-current={view.name === 'paste' ? 'page' : undefined}>
              Diagnose a paste
            </a>
          )}
        </nav>
        <search>
          <FilterField
            id={SEARCH_ID}
            label="Search"
            placeholder="Search volumes, claims, pods and nodes"
            value={query.search}
            onChange={(search, how) => go(links.overview(refiltered(query, { search })), how)}
          />
        </search>
        <div class="top-tools">
          <span role="status">{origin}</span>
          <ThemeSwitch />
          <Keys />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
    </LinksContext.Provider>
  );
}
