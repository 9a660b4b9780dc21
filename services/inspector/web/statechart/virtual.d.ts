// vite.config.js makes this module from the machines, so the page needs neither XState nor ELK.
declare module 'virtual:charts' {
  type ByChart<Value> = Record<import('../../../../schemas/inspector.js').ChartName, Value>;

  export const graphs: ByChart<import('../../diagram/graph.js').ChartGraph>;
  /** One for each region, in the graph's order. */
  export const layouts: ByChart<import('../../diagram/layout-types.js').Layout[]>;
}
