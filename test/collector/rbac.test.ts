import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { load } from 'js-yaml';
import { KINDS } from '../../schemas/kinds/index.js';

const RULES = /^(?: *- apiGroups: .*\n(?: +\w+: .*\n)+)+/m;

test.each(['infra/helm/volstate/templates/collector-rbac.yaml', 'docs/collector.md'])(
  '%s lets the collector list and watch each kind, and nothing else',
  (path) => {
    const granted = load(RULES.exec(readFileSync(path, 'utf8'))[0]).flatMap(
      ({ apiGroups, resources, verbs }) =>
        apiGroups.flatMap((group) => resources.map((plural) => `${verbs} ${group}/${plural}`)),
    );
    const needed = Object.values(KINDS).map(
      ({ resource: { group, plural } }) => `list,watch ${group}/${plural}`,
    );
    expect(granted.sort()).toEqual(needed.sort());
  },
);
