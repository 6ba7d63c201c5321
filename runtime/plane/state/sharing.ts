import { type Digest, equal } from '../../../resources/digest.ts';
import type { Document, RecordType } from '../../../resources/sdk/record.ts';

type Part = { digest: Digest };

const parts = new Map<Digest, WeakRef<Part>>();
const collected = new FinalizationRegistry<Digest>((digest) => parts.get(digest)?.deref() ?? parts.delete(digest));

/** Puts an equal object that this process already holds in place of the document's own copy of its `shared` part. */
export function shareParts<T>(type: RecordType<T>, document: Document<T>): Document<T> {
  if (!type.shared) return document;
  const [outer, inner] = type.shared;
  const holder = (document.value as Record<string, Record<string, Part | undefined> | undefined> | undefined)?.[outer];
  const part = holder?.[inner];
  if (!holder || !part) return document;
  const known = parts.get(part.digest)?.deref();
  if (known && equal(known, part)) holder[inner] = known;
  else {
    parts.set(part.digest, new WeakRef(part));
    collected.register(part, part.digest);
  }
  return document;
}
