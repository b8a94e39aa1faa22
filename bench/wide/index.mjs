// Timings of everything around the hot path. A case returns rows of `[what, without cam, with cam]`.

import { inSandbox } from '../scratch.mjs';
import { machine } from '../timing.mjs';
import { COMPACTED_HEADING, compactedInFewTurns, compactedInManyTurns } from './compacted.mjs';
import { largePhotos } from './decoding.mjs';
import { fetches } from './fetches.mjs';
import { hugeImport, IMPORT_HEADING } from './import.mjs';
import { launches, standby } from './launches.mjs';
import { largeStore, longConversation } from './scale.mjs';
import { search, SEARCH_HEADING } from './search.mjs';
import { crowd, firstSight, webSocket } from './traffic.mjs';

const COMPARED = ['', 'Without cam', 'With cam'];
const TABLES = {
  traffic: { heading: COMPARED, cases: { firstSight, webSocket, crowd } },
  fetches: { heading: ['Call', 'Time'], cases: { fetches } },
  decoding: { heading: ['', 'Figure'], cases: { largePhotos } },
  launches: { heading: COMPARED, cases: { launches } },
  standby: { heading: ['', 'Figure'], cases: { standby } },
  growth: {
    heading: ['Images in the conversation', 'Floor', 'With cam', 'Added per image', 'Peak memory'],
    cases: { longConversation },
  },
  compacted: { heading: COMPACTED_HEADING, cases: { compactedInFewTurns, compactedInManyTurns } },
  store: { heading: ['', 'Figure'], cases: { largeStore } },
  search: { heading: SEARCH_HEADING, cases: { search } },
  import: { heading: IMPORT_HEADING, cases: { hugeImport } },
};

export async function wide({ only }) {
  const tables = { 'machine-wide': machine() };
  for (const [table, { heading, cases }] of Object.entries(TABLES)) {
    for (const [name, measure] of Object.entries(cases).filter(([name]) => only.test(name))) {
      console.error(`Measuring ${name}`);
      (tables[table] ??= [heading]).push(...(await inSandbox({}, measure)));
    }
  }
  return { tables };
}
