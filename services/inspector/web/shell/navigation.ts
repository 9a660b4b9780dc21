import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { parseRoute, type Route } from '../route.js';

let previousHash = '';

/** The address before this one, so that a list can put the focus back on the row that was opened. */
export const cameFrom = (): string => previousHash;

/** `opening` stands in for an address with no fragment. */
export function useRoute(opening = ''): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    // Not the event's `oldURL`: a volume's page adds its moment to the link that opened it.
    let followed = location.hash;
    const follow = (): void => {
      previousHash = followed;
      followed = location.hash;
      setHash(followed);
    };
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return useMemo(() => parseRoute(hash || opening), [hash, opening]);
}

/** The same for two addresses of one page, such as the overview under two filters. */
export const pageKey = ({ isPasted, view }: Route): string =>
  JSON.stringify([
    isPasted,
    view.name === 'overview' || view.name === 'history' ? view.name : view,
  ]);

/** `replace` leaves no step for Back, as while typing. */
export function go(link: string, how: 'assign' | 'replace' = 'assign'): void {
  location[how](link);
}
