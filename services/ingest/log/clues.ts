// A quicker and coarser look than `mayMatter`, at a whole chunk of a log at once.
import { ROUTINE_SYNC } from './prefilter.js';
import { WordFinder } from './words.js';

/**
 * With the two below, a piece of all that `mayMatter` accepts, of the lines that name kubelet's
 * node, and of those that give the year and the zone.
 */
const LONG_WORDS = new WordFinder([
  ...['consumer', 'rovision', 'storageclass', 'Recycle', 'SyncLoop', 'Operation ', 'rphaned'],
  ...['node(s)', 'nodes a', 'nodes  ', 'NoDiskConflict', 'assigned'],
  ...['syncing ', 'killing ', 'Deleted ', 'terminating ', 'd sandbox', '  sandbox'],
  ...['Created ', 'Started ', 'Stopping ', 'Killing ', 'r created', 'r started', '  created'],
  ...['  started', 'r image', 'l image', 'g image', 'd image', 't image', '  image'],
  ...['Back-off', 'will be', 'will  b', 'will   ', 'delete '],
  ...['ErrImage', 'ImagePull', 'ImageName', 'ImageInspect'],
  ...['register node', 'registered node', 'nodeConfig=', 'No retries'],
]);
const ROUTINE = new RegExp(`SyncLoop(?:${ROUTINE_SYNC})`, 'y');
/** V8 skips ahead only for a pattern of a few words. */
const SHORT_WORDS = [/PVC|pvc|laim|csi[-:]/g, /olume|bound|chedul|nmount/g];
/** Their first character is rare, which makes `indexOf` the quickest. */
const RARE_WORDS = ['Cinder', 'Event'];

/** `cleanLine` may uncover a word behind these. */
const DISGUISES = ['\u001b', '\u00a0'];
const BEYOND_LATIN_1 = /[\u0100-\uffff]/g;

/** In order, at least one place within each line that may give more than its time. */
export function cluesIn(text: string): number[] {
  const places = LONG_WORDS.placesIn(text).filter((place) => {
    ROUTINE.lastIndex = place;
    return !ROUTINE.test(text);
  });
  for (const word of [...RARE_WORDS, ...DISGUISES]) {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, lineEnd(text, at))) {
      places.push(at);
    }
  }
  for (const pattern of [...SHORT_WORDS, BEYOND_LATIN_1]) {
    pattern.lastIndex = 0;
    while (pattern.test(text)) {
      places.push(pattern.lastIndex - 1);
      pattern.lastIndex = lineEnd(text, pattern.lastIndex);
    }
  }
  return places.sort((a, b) => a - b);
}

function lineEnd(text: string, place: number): number {
  const end = text.indexOf('\n', place);
  return end < 0 ? text.length : end;
}
