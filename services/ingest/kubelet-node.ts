import type { Fact, Step } from '../../schemas/fact.js';

const MUST_GATHER_PATH = /(?:^|[/!])nodes\/([^/]+)\/\1_logs_kubelet[^/]*$/;
const OWN_NAME =
  /(?:nodeConfig=\{"NodeName":"|(?:Attempting to register|Successfully registered) node(?:" node="| ))([a-z0-9][a-z0-9.-]{0,252})/;
const KUBELET_STEPS: Step[] = ['mount', 'sandbox', 'run', 'stop', 'unmount', 'teardown', 'unstage'];

/** The node of a kubelet log whose lines name no host, from its path or its start-up lines. */
export class KubeletNode {
  private name: string | undefined;
  private isMixed = false;

  constructor(source: string) {
    this.name = MUST_GATHER_PATH.exec(source)?.[1];
  }

  note(line: string): void {
    if (!line.includes(' register') && !line.includes('nodeConfig=')) return;
    const name = OWN_NAME.exec(line)?.[1];
    if (name && this.name && name !== this.name) this.giveUp();
    this.name ??= name;
  }

  /** The file holds more than one kubelet's log. */
  giveUp(): void {
    this.isMixed = true;
  }

  fillIn(facts: Fact[]): void {
    if (this.name === undefined || this.isMixed) return;
    for (const fact of facts) {
      if (fact.kind === 'Report' && fact.via === 'log' && KUBELET_STEPS.includes(fact.step)) {
        fact.node ??= this.name;
      }
    }
  }
}
