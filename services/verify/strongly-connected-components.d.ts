declare module 'strongly-connected-components' {
  export default function scc(adjacencyList: number[][]): { components: number[][] };
}
