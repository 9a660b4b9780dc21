import { layouts } from 'virtual:charts';
import type { JSX } from 'preact';
import type { Finding } from '../../../../schemas/finding.js';
import type { Instance, Transition } from '../../../../schemas/inspector.js';
import { fitInColumns } from '../../diagram/layout-types.js';
import { GRAPHS } from './graphs.js';
import { Legend } from './legend.js';
import { readRegion } from './reading.js';
import { Region } from './region.js';
import './statechart.css';

interface StatechartProps {
  instance: Instance;
  /** Every transition that the instance has taken, oldest first. */
  path: Transition[];
  now: string;
  isDated: boolean;
  /** The volume's findings, which tell a timeout that ran out from one that the input cut off. */
  findings?: Finding[];
}

export function Statechart(props: StatechartProps): JSX.Element {
  const { instance, path, now, isDated, findings = [] } = props;
  const chart = GRAPHS[instance.chart];
  const suspectedRules = findings
    .filter(({ id, certainty }) => certainty === 'suspected' && instance.findings.includes(id))
    .map(({ rule }) => rule);
  return (
    <div class="statechart">
      <div class={fitInColumns(layouts[instance.chart]) ? 'chart-columns' : 'chart-rows'}>
        {chart.regions.map((region, index) => {
          const layout = layouts[instance.chart][index];
          const reading = readRegion(chart, region, instance, path);
          const isSuspected = suspectedRules.some((rule) => rule === reading.active.at(-1)?.rule);
          return (
            layout && (
              <Region
                key={region.id}
                region={region}
                layout={layout}
                reading={reading}
                moment={{ now, isDated, isSuspected }}
              />
            )
          );
        })}
      </div>
      <Legend />
    </div>
  );
}
