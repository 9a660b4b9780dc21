import type { VNode } from 'preact';
import { SECOND_MS } from '../../../../schemas/duration.js';
import { severitySchema } from '../../../../schemas/finding.js';
import type {
  HistoryFilter,
  IncidentChart,
  IncidentHistory,
} from '../../../../schemas/incident-history.js';
import { formatCount, formatDuration, plural } from '../format.js';
import { useLinks } from '../scope.js';
import './incident-chart.css';

const SEVERITIES = severitySchema.options;

interface Bar {
  label: string;
  severities: IncidentChart['buckets'][number]['severities'];
  total: number;
  /** The page, narrowed to its time. */
  link: string;
}

const toMinute = (iso: string): string => iso.slice(0, 16).replace('T', ' ');

/** For the eye and the pointer. The table under it says the same to everyone else. */
function Plot({ bars, chart }: { bars: Bar[]; chart: IncidentChart }): VNode {
  // Even, so that the line half way up is at a whole number.
  const top = 2 * Math.ceil(Math.max(1, ...bars.map(({ total }) => total)) / 2);
  const endMs =
    Date.parse(chart.buckets.at(-1)?.start ?? chart.to) + chart.bucketSeconds * SECOND_MS;
  return (
    <div class="history-plot" aria-hidden="true">
      <div class="history-scale">
        {[top, top / 2, 0].map((count) => (
          <span key={count}>{formatCount(count)}</span>
        ))}
      </div>
      <div class="history-bars">
        {bars.map(({ label, severities, total, link }) => (
          <a key={label} href={link} tabIndex={-1} title={`${label}: ${plural(total, 'incident')}`}>
            {SEVERITIES.filter((severity) => severities[severity] > 0).map((severity) => (
              <span
                key={severity}
                class="history-bar"
                data-tone={severity}
                style={{ height: `${(100 * severities[severity]) / top}%` }}
              />
            ))}
          </a>
        ))}
      </div>
      <div class="history-axis">
        <span>{bars[0]?.label}</span>
        <span>{toMinute(new Date(endMs).toISOString())}</span>
      </div>
    </div>
  );
}

function BarTable({ bars }: { bars: Bar[] }): VNode {
  return (
    <details>
      <summary>Show as a table</summary>
      <table class="history-table">
        <thead>
          <tr>
            <th scope="col">From (UTC)</th>
            {SEVERITIES.map((severity) => (
              <th key={severity} scope="col">
                {severity}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {bars.map(({ label, severities, link }) => (
            <tr key={label}>
              <th scope="row">
                <a href={link}>{label}</a>
              </th>
              {SEVERITIES.map((severity) => (
                <td key={severity}>{formatCount(severities[severity])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

function Chart({ chart, filter }: { chart: IncidentChart; filter: HistoryFilter }): VNode {
  const links = useLinks();
  const widthMs = chart.bucketSeconds * SECOND_MS;
  const bars = chart.buckets.map(({ start, severities }): Bar => {
    const withinRange = (atMs: number): string =>
      new Date(
        Math.min(Math.max(atMs, Date.parse(chart.from)), Date.parse(chart.to)),
      ).toISOString();
    const from = withinRange(Date.parse(start));
    const to = withinRange(Date.parse(start) + widthMs - 1);
    const total = SEVERITIES.reduce((sum, severity) => sum + severities[severity], 0);
    return {
      label: toMinute(start),
      severities,
      total,
      link: links.history({ ...filter, from, to }),
    };
  });
  const filled = bars.filter(({ total }) => total > 0);
  return (
    <>
      <div class="history-legend">
        <p class="muted">How many began in each {formatDuration(widthMs)}. Times are UTC.</p>
        {SEVERITIES.map((severity) => (
          <span key={severity}>
            <span class="history-bar history-swatch" data-tone={severity} /> {severity}
          </span>
        ))}
      </div>
      <Plot bars={bars} chart={chart} />
      {chart.begunEarlier > 0 && (
        <p>Not drawn: {plural(chart.begunEarlier, 'incident')} that began before this range.</p>
      )}
      {filled.length > 0 && <BarTable bars={filled} />}
    </>
  );
}

interface IncidentChartProps {
  history: IncidentHistory;
  filter: HistoryFilter;
}

export function IncidentChartCard({
  history: { chart, undated },
  filter,
}: IncidentChartProps): VNode {
  return (
    <section class="card page-stack" aria-labelledby="history-chart">
      <h2 id="history-chart">Incidents over time</h2>
      {chart && <Chart chart={chart} filter={filter} />}
      {undated > 0 && <p>Not drawn: {plural(undated, 'incident')} from an input with no dates.</p>}
    </section>
  );
}
