import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { FALLBACKS, SYSTEMS } from '../../services/diagnosis/causes/index.js';
import { classifyDriverError } from '../../services/diagnosis/error-class.js';
import { innermostError } from '../../services/diagnosis/error-text.js';
import { causesPage } from '../../services/diagnosis/explain.js';
import { keywordsOf } from '../../services/diagnosis/keywords.js';
import { inWords, plain, recognise } from '../../services/diagnosis/known-errors.js';

const HARMFUL =
  /(?:^|[,.:] |\b(?:or|and|then) )(?:stop|delete|scale|reboot|drain|evict|force|format|wipe|unmount|blocklist|detach the|restart (?!kubelet)|remove|move pods)/i;

const HAS_UNBOUNDED_REPEAT = /[*+]|\{\d+,\}/;
const withoutLiterals = ({ source }) => source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, 'x');

describe.each(SYSTEMS.map((system) => [system.name, system]))('%s', (_, system) => {
  const failed = ({ example, during: [step], isLoose }) => ({
    message: example,
    step,
    driver: isLoose ? system.drivers?.[0] : undefined,
  });
  const faulty = (isFaulty, entries = system.errors) =>
    entries.filter(isFaulty).map(({ example }) => example);
  const explained = system.errors.filter(({ cause }) => cause);
  const wordsOf = (entry) =>
    inWords({ entry, groups: entry.pattern.exec(plain(entry.example))?.groups ?? {} });

  test('each example gets its own entry', () => {
    expect(system.errors).not.toEqual([]);
    const wrong = explained.flatMap((entry) => {
      const found = recognise(failed(entry));
      return found?.entry === entry
        ? []
        : [`${entry.example} got ${found?.system.name} ${found?.entry.pattern}`];
    });
    expect(wrong).toEqual([]);
  });

  test('each example gets its own class, and its holder', () => {
    const isWrong = (entry) => {
      const found = classifyDriverError(failed(entry));
      const namesHolder = /\(\?<(?:node|instance|pod)>/.test(entry.pattern.source);
      return found?.problem !== entry.problem || (namesHolder && !found?.holder);
    };
    expect(faulty(isWrong)).toEqual([]);
    expect(faulty(({ pattern, example }) => !pattern.test(plain(example)))).toEqual([]);
  });

  test('each entry has a source, and a class or a cause with steps', () => {
    expect(faulty(({ source }) => !/^https:\/\/[\w.-]+\/\S+$/.test(source))).toEqual([]);
    expect(faulty(({ cause, problem, steps }) => (cause ? !steps : !problem || steps))).toEqual([]);
  });

  test('each pattern has keywords and bounded repeats, and keeps no position between messages', () => {
    const isUnsafe = ({ pattern }) =>
      pattern.global || pattern.sticky || HAS_UNBOUNDED_REPEAT.test(withoutLiterals(pattern));
    expect(faulty(isUnsafe)).toEqual([]);
    expect(faulty(({ pattern }) => keywordsOf(pattern).includes(''))).toEqual([]);
    expect(system.signs !== undefined && isUnsafe({ pattern: system.signs })).toBe(false);
  });

  test('a cause is called likely if, and only if, a check tells it from the others', () => {
    expect(faulty(({ cause, check }) => /\blikel/i.test(cause) !== !!check, explained)).toEqual([]);
  });

  test('the words are whole sentences with every placeholder filled', () => {
    const isBroken = (entry) => {
      const { cause, steps } = wordsOf(entry);
      const texts = [cause, ...steps.map(({ text }) => text)];
      return texts.some((text) => /\{\w+\}/.test(text) || !/[.:]$/.test(text));
    };
    expect(faulty(isBroken, explained)).toEqual([]);
  });

  test('at most three steps, the safe ones first, and each that does harm says so', () => {
    const isWrong = (entry) => {
      const { steps } = wordsOf(entry);
      return (
        steps.length > 3 ||
        !/^s+r*$/.test(steps.map(({ risk }) => (risk ? 'r' : 's')).join('')) ||
        steps.some(({ text, risk }) => risk === null && HARMFUL.test(text))
      );
    };
    expect(faulty(isWrong, explained)).toEqual([]);
  });
});

test('no fallback is taken for a fault by its words alone', () => {
  expect(FALLBACKS.flatMap(({ errors }) => errors).filter(({ isLoose }) => !isLoose)).toEqual([]);
});

test("one system's cause goes with the holder that a shared wording names", () => {
  const message =
    'VolumeInUse: vol-1 is in use. The volume is currently attached to instance "i-0b2"';
  expect(recognise({ message, step: 'attach' }).system.name).toBe('AWS EBS');
  expect(classifyDriverError({ message, step: 'attach' }).holder).toEqual({ instance: 'i-0b2' });
});

test('a missing device outranks a missing volume, wherever their entries stand', () => {
  const message = 'Failed to find device path /dev/xvdae: InvalidVolume.NotFound';
  expect(classifyDriverError({ message, step: 'mount' }).problem).toBe('deviceMissing');
  expect(classifyDriverError({ message, step: 'attach' }).problem).toBe('volumeMissing');
});

describe('an entry knows its driver and its step', () => {
  const systemOf = (failed) => recognise({ step: 'mount', ...failed })?.system.name;
  const denied = 'mount.nfs4: access denied by server while mounting 127.0.0.1:/';

  test.each([
    ['NFS', {}],
    ['AWS EFS', { driver: 'efs.csi.aws.com' }],
    ['AWS EFS', { names: ['efs-pv'] }],
    ['NFS', { names: ['efs-pv'], driver: 'nfs.csi.k8s.io' }],
    [undefined, { step: 'resize' }],
  ])('a denied mount is %s with %j', (system, known) => {
    expect(systemOf({ message: denied, ...known })).toBe(system);
  });

  test("a driver's name outranks ids that look like another's", () => {
    const silent = (driver) => ({
      step: 'attach',
      message: `timed out waiting for external-attacher of ${driver} CSI driver to attach volume vol-0a1b2c3d4e5f60718`,
    });
    expect(systemOf(silent('ebs.csi.aws.com'))).toBe('AWS EBS');
    expect(systemOf(silent('disk.csi.example.com'))).toBe('CSI');
  });

  test('an attach limit is not taken for another holder', () => {
    const message = 'max number of volumes (8) already attached to instance';
    expect(classifyDriverError({ step: 'attach', message })).toBeUndefined();
  });

  test('a gRPC code is read by the call that returned it', () => {
    const message = 'rpc error: code = ResourceExhausted desc = no';
    const [provision, attach] = ['provision', 'attach'].map((step) => recognise({ message, step }));
    expect([provision.system.name, attach.system.name]).toEqual(['gRPC codes', 'gRPC codes']);
    expect(provision.entry.cause).not.toBe(attach.entry.cause);
  });
});

test.each([
  ['a: rpc error: code = Internal desc = b: rpc error: code = NotFound desc = no disk', 'no disk'],
  [
    'for volume "v" : failed to log in\ncaused by: AccessDenied',
    'failed to log in caused by: AccessDenied',
  ],
  [
    'for volume "v" : mount failed: exit status 32\nMounting command: mount\nMounting arguments: -t nfs a:/ /b\nOutput: Running scope as unit run-1.scope.\nmount.nfs: Connection timed out',
    'mount.nfs: Connection timed out',
  ],
  ['desc = denied\n\tstatus code: 403, request id: 5f0e7a52-1c3d', 'denied status code: 403'],
])('the innermost error of %j', (message, words) => expect(innermostError(message)).toBe(words));

test('a long error keeps its last words', () => {
  expect(innermostError(`desc = ${'wrapped: '.repeat(500)}the pool is full`)).toMatch(
    / … .*the pool is full$/,
  );
});

describe('keywords', () => {
  test.each([
    [/Volume \S{1,9} is in use/i, [' is in use']],
    [/a (?:longer|lengthy) b|other/, ['longer', 'lengthy', 'other']],
    [/(?:optional words )?needed/, ['needed']],
    [/short(?! never in the text)/, ['short']],
    [/colou?r\.x/, ['colo']],
    [/words|\d{1,3}/, ['words', '']],
  ])('of %s', (pattern, words) => expect(keywordsOf(pattern)).toEqual(words));

  test('are in every text that their pattern matches', () => {
    // Each piece is a pattern's source, and a text that it matches.
    const atom = fc.constantFrom(
      ['a', 'a'],
      ['\\.', '.'],
      ['\\d', '7'],
      ['[ab]', 'a'],
      ['[ab]', 'b'],
      ['.', 'c'],
      ['.', 'x'],
    );
    const quantifier = fc.constantFrom(
      ['', 1],
      ['', 1],
      ['?', 0],
      ['?', 1],
      ['{0,2}', 0],
      ['{0,2}', 1],
      ['{0,2}', 2],
      ['{1,2}', 1],
      ['{1,2}', 2],
    );
    const repeated = (piece) =>
      fc
        .tuple(piece, quantifier)
        .map(([[source, text], [sign, times]]) => [source + sign, text.repeat(times)]);
    const joined = (pieces) => [0, 1].map((side) => pieces.map((piece) => piece[side]).join(''));
    const { any } = fc.letrec((tie) => ({
      any: fc.oneof(
        { depthSize: 'small' },
        repeated(atom),
        repeated(fc.constant(['c', 'c'])).map((piece) => joined([['b', 'b'], piece])),
        fc.array(tie('any'), { minLength: 2, maxLength: 3 }).map(joined),
        repeated(
          fc
            .tuple(tie('any'), tie('any'), fc.boolean())
            .map(([a, b, isFirst]) => [`(?:${a[0]}|${b[0]})`, (isFirst ? a : b)[1]]),
        ),
      ),
    }));
    const holdsOne = ([source, text]) =>
      new RegExp(`^${source}$`).test(text) &&
      keywordsOf(new RegExp(source)).some((word) => text.includes(word));
    fc.assert(fc.property(any, holdsOne), { seed: 11, numRuns: 5000 });
  });
});

test('docs/causes.md is current; run `npm run docs`', () => {
  expect(readFileSync('docs/causes.md', 'utf8') === causesPage()).toBe(true);
});
