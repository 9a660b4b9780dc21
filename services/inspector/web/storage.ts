// A browser may refuse storage, as some do for a file. The page then forgets on reload.
type Area = 'localStorage' | 'sessionStorage';

export function recall(area: Area, key: string): string | null {
  try {
    return window[area].getItem(`volstate.${key}`);
  } catch {
    return null;
  }
}

export function remember(area: Area, key: string, value: string): void {
  try {
    window[area].setItem(`volstate.${key}`, value);
  } catch {}
}
