// The examples at the end of each `--help`. The tests run every one, each list in its order.
import type { Command } from 'commander';

type Example = [purpose: string, commandLine: string];

const MAKE_RECORDS: Example = [
  'Make some records to try it on',
  'volstate simulate --volumes 20 > records.jsonl',
];
const CHECK_PASTE: Example = [
  'Why does this pod not start?',
  'kubectl describe pod db-0 | volstate check -',
];
const SERVE_FILE: Example = ['Browse them in the inspector', 'volstate serve records.jsonl'];

const EXAMPLES: Record<string, Example[]> = {
  volstate: [
    CHECK_PASTE,
    MAKE_RECORDS,
    SERVE_FILE,
    ["See a command's options and examples", 'volstate check --help'],
  ],
  check: [
    CHECK_PASTE,
    ["Show one pod's volumes in the current cluster", 'volstate check --kube pod/db-0 -n shop'],
    MAKE_RECORDS,
    [
      'Give attaches longer, and print JSON',
      'volstate check --timeout attach-stalled=5m --json records.jsonl',
    ],
    [
      'One line a finding, and fail only on a critical one',
      'volstate check -o table --fail-on critical records.jsonl',
    ],
    ['Write a report to pass on', 'volstate check --html report.html records.jsonl'],
  ],
  preflight: [
    ['Is it safe to drain this node?', 'volstate preflight node/node-a --kube'],
    [
      "The same, from kubectl's output",
      'kubectl get pods,pvc,pv,volumeattachments,nodes,events,storageclasses,csinodes,csidrivers -A -o yaml | volstate preflight node/node-a -',
    ],
  ],
  serve: [
    MAKE_RECORDS,
    SERVE_FILE,
    ['Watch the current cluster, with no broker', 'volstate serve --kube'],
    ['Monitor a topic', 'volstate serve --kafka localhost:9092 --topic events --store fleet.db'],
  ],
  collect: [
    ['Record the current cluster for check', 'volstate collect --out records.jsonl'],
    [
      'Publish it for serve',
      'volstate collect --cluster prod-eu --kafka localhost:9092 --topic events',
    ],
  ],
  replay: [
    ['Print the findings of the store that serve left here', 'volstate replay'],
    ['See what a longer timeout would have raised', 'volstate replay --timeout mount-stalled=10m'],
  ],
  'remove-cluster': [
    [
      'Clear the alerts of a cluster that has been shut down',
      'volstate remove-cluster staging-eu --kafka localhost:9092',
    ],
  ],
  explain: [
    ['List the rules', 'volstate explain'],
    ['Read the runbook of one', 'volstate explain attached-elsewhere'],
    ['Look an error up', 'volstate explain "mount.nfs: access denied by server"'],
  ],
  machines: [
    ['Print them all', 'volstate machines'],
    ['Save one for the Stately editor', 'volstate machines attachment > attachment.json'],
  ],
  simulate: [
    ['Diagnose a simulated cluster', 'volstate simulate --volumes 20 | volstate check -'],
    [
      'Keep the records and the true faults',
      'volstate simulate --seed 7 --fault-share 0.5 --truth faults.jsonl > records.jsonl',
    ],
  ],
  verify: [
    [
      'Check that a timeout of your own still catches a fault, and keep any counterexample',
      'volstate verify --timeout attach-stalled=5m --fault attach-fails --save counterexample.jsonl',
    ],
    [
      "See one of Kubernetes' own races in the inspector",
      'volstate verify --race stale-node-cache --html race.html',
    ],
  ],
};

export function addExamples(program: Command): void {
  for (const command of [program, ...program.commands]) {
    const examples = (EXAMPLES[command.name()] ?? []).map(
      ([purpose, commandLine]) => `  # ${purpose}\n  ${commandLine}`,
    );
    command.addHelpText('after', `\nExamples:\n${examples.join('\n\n')}`);
  }
}
