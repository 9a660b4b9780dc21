// Starts the slow files first, so that no worker ends alone. A fresh clone has no timings to go by.
import Sequencer from '@jest/test-sequencer';
import { LONG, pathOf, SLOW_SYSTEM } from './slow-files.js';

const LAST_TO_FIRST = [...LONG, ...SLOW_SYSTEM].map(pathOf).reverse();
const urgency = ({ path }) => LAST_TO_FIRST.findIndex((slow) => path.endsWith(slow));

export default class SlowFirst extends Sequencer {
  sort(files) {
    return super.sort(files).sort((a, b) => urgency(b) - urgency(a));
  }
}
