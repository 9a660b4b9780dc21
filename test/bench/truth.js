// A figure counts only if the run that gave it did the whole work.
import assert from 'node:assert/strict';
import { RUN_RULES } from '../../dist/machines/failure-runs.js';

const namespaceOf = (name) => name?.split('/')[0];

/** Every true fault must be confirmed, and nothing else raised. A volume has a namespace to itself. */
export function assertFindings(findings, faults) {
  const keysOfFault = ({ rule, volume, claim, subject }) =>
    [volume, namespaceOf(claim)].map((name) => `${rule} ${name} ${subject}`);
  const keysOfFinding = ({ rule, volume, claim, pods, nodes }) =>
    [volume.name, ...[claim, ...pods].map(namespaceOf)].flatMap((name) =>
      [null, ...pods, ...nodes].map((subject) => `${rule} ${name} ${subject}`),
    );
  const owed = new Set(faults.flatMap(keysOfFault));
  const confirmed = new Set(
    findings.filter(({ certainty }) => certainty === 'confirmed').flatMap(keysOfFinding),
  );
  const isConfirmed = (fault) => keysOfFault(fault).some((key) => confirmed.has(key));
  // One finding follows a run of failures across a volume's pods, and names the last of them.
  const isCarriedOn = ({ rule, volume }, index) =>
    RUN_RULES.includes(rule) &&
    faults
      .slice(index + 1)
      .some((later) => later.rule === rule && later.volume === volume && isConfirmed(later));
  const missed = faults.filter((fault, index) => !isConfirmed(fault) && !isCarriedOn(fault, index));
  const untrue = findings.filter((each) => !keysOfFinding(each).some((key) => owed.has(key)));
  assert(missed.length === 0, `${missed.length} faults missed, as ${JSON.stringify(missed[0])}`);
  assert(untrue.length === 0, `${untrue.length} untrue findings, as: ${untrue[0]?.summary}`);
}

/** `result` is what `check --json` prints. An input that was not generated has no known faults. */
export function assertChecked({ read, findings }, { records, faults }) {
  assert.deepEqual(read, { records, recognised: records, unreadable: 0 });
  if (faults) assertFindings(findings, faults);
}
