import type { VNode } from 'preact';
import { formatCount } from '../format.js';

const PAGE_SIZE = 20;

export const pageOf = (page = 1): { offset: number; limit: number } => ({
  offset: (page - 1) * PAGE_SIZE,
  limit: PAGE_SIZE,
});

interface PagerProps {
  label: string;
  page: number | undefined;
  total: number;
  linkTo(page: number): string;
}

export function Pager({ label, page = 1, total, linkTo }: PagerProps): VNode | null {
  const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
  if (page === 1 && pages === 1) return null;
  const showTop = ({ currentTarget }: Event): void =>
    (currentTarget as Element).closest('section')?.scrollIntoView();
  const step = (text: string, to: number): VNode =>
    to < 1 || to > pages ? (
      <span />
    ) : (
      <a class="button" href={linkTo(to)} onClick={showTop}>
        {text}
      </a>
    );
  return (
    <nav class="overview-pager" aria-label={label}>
      {step('Previous', Math.min(page - 1, pages))}
      <span class="muted">
        {page > pages
          ? 'The list ends before this page'
          : `Page ${formatCount(page)} of ${formatCount(pages)}`}
      </span>
      {step('Next', page + 1)}
    </nav>
  );
}
