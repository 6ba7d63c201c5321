// Writes batches to the state in the folder that it is given, and prints the number of each once it is committed.
import { writeSync } from 'node:fs';
import { documentOf } from '../../../../resources/sdk/record.ts';
import { openState } from '../../../../runtime/plane/state/open.ts';
import { counters, KEYS } from './counters.ts';

const state = openState(process.argv[2], [counters]);
for (let n = (state.get(counters, KEYS[0])?.value?.n ?? 0) + 1; ; n++) {
  const changes = KEYS.map((key) => ({ type: counters, key, document: documentOf(counters, key, { n }) }));
  await state.put(counters.journal, changes);
  writeSync(1, `${n}\n`);
}
