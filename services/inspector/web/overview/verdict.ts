// The overview's headline. An empty list is an all-clear only when nothing casts doubt on it.
import type { Report, Status } from '../../../../schemas/inspector.js';
import { VOLUME_RULES } from '../../../../schemas/rules.js';
import { plural, someNames } from '../format.js';
import type { OverviewQuery } from '../route.js';
import { type Hearing, hearingOf } from './hearing.js';

export interface Circumstances {
  status: Status;
  isDisconnected: boolean;
  report: Pick<Report, 'notJudged' | 'read'> | null;
}

export interface Verdict {
  headline: string;
  /** What an empty list does and does not mean. */
  meaning: string | null;
}

export interface Doubt {
  label: string;
  text: string;
}

const DOUBTS: [Hearing, label: string, consequence: string][] = [
  ['silent', 'Silent source', 'Timeouts that it could clear are held, so a stall may go unseen.'],
  ['unheard', 'Not heard', 'Nothing has come from there yet.'],
  ['listing', 'Still listing', 'Volumes are not fully judged until the list ends.'],
  ['behind', 'Behind', 'What happened there lately has not been judged yet.'],
];

/** Why the findings of the chosen cluster, or of all, may be incomplete. */
export function doubtsOf({ clusters, now }: Status, chosen: string | undefined): Doubt[] {
  return DOUBTS.flatMap(([hearing, label, consequence]) => {
    const names = clusters
      .filter((each) => (chosen ?? each.cluster) === each.cluster)
      .filter((each) => hearingOf(each, now) === hearing)
      .map(({ cluster }) => cluster);
    return names.length > 0 ? { label, text: `In ${someNames(names)}. ${consequence}` } : [];
  });
}

export const isFiltered = ({ cluster, namespace, rule, search, group }: OverviewQuery): boolean =>
  (cluster ?? namespace ?? rule ?? search ?? group) !== undefined;

export function verdictOf(count: number, query: OverviewQuery, given: Circumstances): Verdict {
  const { status, report } = given;
  const noun = `${query.status ?? 'open'} finding`;
  const say = (headline: string, meaning: string | null = null): Verdict => ({ headline, meaning });
  if (count > 0) return say(plural(count, isFiltered(query) ? `matching ${noun}` : noun));
  if (report && report.notJudged.length >= VOLUME_RULES.length) {
    return say('Nothing could be judged', 'The input says nothing about volumes.');
  }
  if (status.clusters.every(({ clock }) => clock === null)) {
    return say('No data yet', 'No cluster has been judged, so nothing is known about any volume.');
  }
  if (isFiltered(query)) {
    return say(`No ${noun} matches`, 'There may be others outside this search or filter.');
  }
  if (query.status === 'resolved') {
    return say('No resolved findings', 'A finding comes here when it ends.');
  }
  if (given.isDisconnected) {
    return say('No open findings when last connected', 'A volume may have got stuck since.');
  }
  if (doubtsOf(status, undefined).length > 0) {
    return say('No open findings, but not all is heard', 'This is not an all-clear: see above.');
  }
  if (report && (report.notJudged.length > 0 || report.read.unreadable > 0)) {
    return say('No open findings in what could be judged', 'This is not an all-clear: see below.');
  }
  return say('No open findings', 'No volume is stuck, as far as the sources show.');
}
