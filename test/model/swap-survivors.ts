// The swaps of operands that break no run, by the reason. A new one fails the test.
export const SWAP_SURVIVORS = {
  "it is asked only of kubectl's output, a paste or the end of a file, which the model does not write":
    [
      'attachment-guards: volume.clock.now - since',
      'attachment-guards: volume.clock.now - since < LONGEST_USUAL_GRACE_MS',
      'mount-guards: (failure?.lastAt ?? NEVER) + RETRY_CAP_MS >= (scheduledAt(mount.pod) ?? ALWAYS)',
      'mount-guards: hungUntil(mount) > NEVER',
      'mount-guards: mount.volume.clock.now - failure.lastAt',
      'mount-guards: mount.volume.clock.now - failure.lastAt <= RETRY_CAP_MS',
      'mount-guards: users.length > 0',
      'mount-guards: volume.clock.now - RETRY_CAP_MS * 2',
      'mount-state: failure.lastAt > (attachedAt(mount) ?? NEVER)',
      'pod-state: runAt > pod.object.at',
      'snapshot-guards: unansweredUntil(snapshot.volume.clock, started) >= started.firstAt + timeoutMs(snapshot)',
      'timeout: timeout.endsAt(subject, since) > now',
      'volume-guards: dueAt <= claim.at',
      'volume-guards: unansweredUntil(volume.clock, report) >= report.firstAt + volume.timeoutsMs[rule]',
      'volume-guards: volume.clock.now - failure.lastAt',
      'volume-guards: volume.clock.now - failure.lastAt <= RETRY_CAP_MS',
    ],
  "it reads a controller's, attacher's or kubelet's log line that the model does not write": [
    'attachment-guards: (context.detach?.forced?.at ?? ALWAYS) < event.at',
    'attachment-state: (triedAt ?? NEVER) < failure.firstAt',
    'attachment-state: (unstage?.succeededAt ?? NEVER) < failure.lastAt',
    'attachment-state: doneAt > (detach?.succeededAt ?? NEVER)',
    'attachment-state: each.at <= at',
    'mount-guards: failure.lastAt > (startedAt(pod) ?? NEVER)',
    'mount-state: failure.lastAt > (removedAt(pod) ?? NEVER)',
    'pod-state: unmountAt >= (mountAt ?? NEVER)',
    'volume-state: FLAPPING_CYCLES - 1',
    'volume-state: counted.count - 1',
    'volume-state: counted.count >= FLAPPING_CYCLES',
    'volume-state: counted.lastAt - counted.streakAt',
    'volume-state: meanGapMs > 0',
  ],
  'it follows an in-tree detach that fails, which the model lacks': [
    'attachment-guards: event.at - (event.removedAt ?? NEVER)',
    'attachment-guards: event.at - (event.removedAt ?? NEVER) <= RETRY_CAP_MS',
    'attachment-state: attachment.volume.clock.now < endsAt',
    'attachment-state: endsAt > NEVER',
  ],
  "it needs a claim that takes a destroyed one's name, or a PV with no claim, which the model lacks":
    [
      'attachment-state: persistentVolumes.length > 0',
      'volume-state: clock.now < (replacementLapsesAt(volume) ?? NEVER)',
    ],
  "it tells a detach under a pod from a lawful one in the same seconds, where another term decides the model's runs":
    [
      'attachment-guards: (pod.sandboxedAt ?? ALWAYS) < (attachedAt ?? NEVER)',
      'attachment-guards: (startedAt(pod) ?? ALWAYS) < beganAt',
      'attachment-guards: (startedAt(pod) ?? ALWAYS) >= (object.createdAt ?? NEVER)',
      'attachment-guards: (unlistedAt ?? NEVER) >= (attachedAt ?? NEVER)',
      'attachment-guards: beganAt - skewMs',
      'attachment-state: activeMounts.length > 0',
    ],
  'no property says whether a detach under a mount stays open once the volume has moved on': [
    'attachment-guards: (other.attachedAt ?? NEVER) >= (detachBeganAt(attachment) ?? ALWAYS)',
  ],
  'it dates or orders the pods of a failing run, and no run of the model has pods far enough apart to show that':
    [
      'failure-runs: b.id - a.id',
      'failure-runs: b.lastAt > a.lastAt',
      'failure-runs: from - RETRY_CAP_MS',
      'failure-runs: leftAt(mount) >= mount.volume.clock.now',
    ],
  'the swap changes a state between two steps, and no finding within the states that are tried': [
    'attachment-state: pod.seenAt >= (attachment?.operations.attach?.failure?.firstAt ?? NEVER)',
    'mount-guards: claimed.length > 0',
    'pod-state: at > incarnationAt(pod)',
    'volume-guards: idleAt > succeededAt',
  ],
};
