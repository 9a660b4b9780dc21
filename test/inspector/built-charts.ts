// Stands for `virtual:charts`, which the page gets from its build.
import { chartGraphs } from '../../services/inspector/diagram/graph.js';

export const graphs = Object.fromEntries(chartGraphs().map((graph) => [graph.id, graph]));
