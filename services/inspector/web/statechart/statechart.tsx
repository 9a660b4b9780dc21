import { layouts } from 'virtual:charts';
import type { JSX } from 'preact';
import type { Finding } from '../../../../schemas/finding.js';
import type { Instance } from '../../../../schemas/inspector.js';
import { GRAPHS } from './graphs.js';
import { Legend } from './legend.js';
import { readRegion } from './reading.js';
import { Region } from './region.js';
import './statechart.css';

interface StatechartProps {
  instance: Instance;
  /** The instance in each frame so far, ending with this one. */
  steps: Instance[];
  now: string;
  isDated: boolean;
  /** The volume's findings, which tell a timeout that ran out from one that the input cut off. */
  findings?: Finding[];
}

export function Statechart(props: StatechartProps): JSX.Element {
  const { instance, steps, now, isDated, findings = [] } = props;
  const chart = GRAPHS[instance.chart];
  const suspectedRules = findings
    .filter(({ id, certainty }) => certainty === 'suspected' && instance.findings.includes(id))
    .map(({ rule }) => rule);
  return (
    <div class="statechart">
      {chart.regions.map((region, index) => {
        const layout = layouts[instance.chart][index];
        const reading = readRegion(chart, region, steps);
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
      <Legend />
    </div>
  );
}
