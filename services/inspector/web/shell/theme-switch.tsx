import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { recall, remember } from '../storage.js';

const SCHEMES = { Auto: 'light dark', Light: 'light', Dark: 'dark' };
const isScheme = (value: string | null): value is string =>
  Object.values(SCHEMES).includes(value ?? '');

export function ThemeSwitch(): VNode {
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
