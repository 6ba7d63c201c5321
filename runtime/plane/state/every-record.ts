import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { defineRecord, type Document } from '../../../resources/sdk/record.ts';
import { RecordFiles } from './records.ts';

/** Each record on disk, whatever its type, one at a time and without holding up the event loop. */
export async function* everyRecord(
  folder: string,
  wanted: (type: string) => boolean = () => true,
): AsyncGenerator<Document> {
  const files = new RecordFiles(folder);
  const places = ['records', 'spare'].map((place) => join(folder, place)).filter((place) => existsSync(place));
  let read = 0;
  for (const name of [...new Set(places.flatMap((place) => readdirSync(place)))].filter(wanted)) {
    const type = defineRecord({ name, rank: 0, writer: '', irreplaceable: true });
    for (const key of files.keys(type)) {
      const document = files.get(type, key);
      if (document) yield document;
      if (++read % 50 === 0) await breathe();
    }
  }
}
