// What stands in for a view, or above it, when there is more to say than its data.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Badge, type Tone } from './badges.js';
import { sentence } from './format.js';
import { useScope } from './scope.js';
import './states.css';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · volstate`;
  }, [title]);
}

/** A whole page that says one thing. */
export function Message({
  title,
  children,
}: {
  title: string;
  children: ComponentChildren;
}): VNode {
  useTitle(title);
  return (
    <div class="card page-message">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

interface NoticeProps {
  tone: Tone;
  label: string;
  role?: 'alert';
  children: ComponentChildren;
}

export function Notice({ tone, label, role, children }: NoticeProps): VNode {
  return (
    <div class="page-notice" data-tone={tone} role={role}>
      <Badge tone={tone}>{label}</Badge>
      <div>{children}</div>
    </div>
  );
}

export function Loading({ what }: { what: string }): VNode {
  return (
    <p class="page-loading muted" role="status">
      Loading {what}…
    </p>
  );
}

interface ProgressProps {
  what: string;
  loaded: { last: object | null; error: string | null };
}

/** Says that an answer is awaited or has failed; nothing once it is there. */
export function Progress({ what, loaded: { last, error } }: ProgressProps): VNode | null {
  const { isDisconnected } = useScope();
  if (!error) return last ? null : <Loading what={what} />;
  if (last && isDisconnected) return null;
  return (
    <Notice tone="critical" label={last ? 'Out of date' : 'Not loaded'} role="alert">
      Could not load {what}; trying again. {sentence(error)}
    </Notice>
  );
}
