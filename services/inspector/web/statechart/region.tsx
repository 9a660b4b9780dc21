import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { GraphState } from '../../diagram/graph.js';
import { words } from '../../diagram/layout-text.js';
import type { Layout } from '../../diagram/layout-types.js';
import { countdownOf, type Moment, sentenceOf } from './caption.js';
import { Drawing } from './drawing.js';
import { Precedence, placeOf } from './precedence.js';
import { keyOf, type Reading } from './reading.js';

interface RegionProps {
  region: GraphState;
  layout: Layout;
  reading: Reading;
  moment: Moment;
}

/** The middle of the lit state, or of a verdict together with the guard that tripped. */
function centreOf({ states, edges }: Layout, { active, passed, tripped }: Reading): number | null {
  const boxes = [
    ...states.filter(({ id }) => id === (passed ?? active.at(-1))?.id),
    ...edges.flatMap(({ transition, label }) =>
      tripped && keyOf(transition) === keyOf(tripped) ? label : [],
    ),
  ];
  const sidesPx = boxes.flatMap(({ x, width }) => [x, x + width]);
  return sidesPx.length > 0 ? (Math.min(...sidesPx) + Math.max(...sidesPx)) / 2 : null;
}

export function Region({ region, layout, reading, moment }: RegionProps): JSX.Element {
  const leaf = reading.active.at(-1);
  const centrePx = centreOf(layout, reading);
  const scroller = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || centrePx === null) return;
    // Observing reports the first size too. scrollIntoView would move the page as well.
    const observer = new ResizeObserver(() => {
      box.scrollLeft = centrePx - box.clientWidth / 2;
      box.tabIndex = box.scrollWidth > box.clientWidth ? 0 : -1;
    });
    observer.observe(box);
    return () => observer.disconnect();
  }, [centrePx]);

  const name = words(region.key);
  const tone = leaf?.rule ? 'verdict' : leaf?.tags.includes('resting') ? 'resting' : 'waiting';
  return (
    <figure class="chart-region" data-region={region.id} data-tone={tone}>
      <figcaption>
        <p>
          <span class="chart-region-name" title={region.description ?? undefined}>
            {name}
          </span>{' '}
          {leaf && (
            <>
              <strong>{placeOf(reading.active)}.</strong> {leaf.description}{' '}
              {sentenceOf(reading, moment)}
            </>
          )}
        </p>
        <Precedence region={region} reading={reading} />
      </figcaption>
      <div class="chart-scroller" ref={scroller}>
        <Drawing
          layout={layout}
          reading={reading}
          countdown={reading.timeout && countdownOf(reading.timeout, moment.now)}
          name={`Diagram of ${name}`}
        />
      </div>
    </figure>
  );
}
