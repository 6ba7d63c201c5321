import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import type { Tools } from '../../../resources/sdk/stage.ts';
import type { Sealer } from '../keys/sealer.ts';
import type { ContentStore } from '../state/state.ts';

/** Up to this many bytes travel in the declaration itself, which saves a fetch and reads well in `mesh render`. */
const INLINE = 2048;

export function createTools(content: ContentStore, sealer: Sealer, known: Pick<Tools, 'mesh' | 'listen'>): Tools {
  return {
    ...known,
    ...sealer,
    random: (bytes) => randomBytes(bytes),
    read(blob) {
      const bytes = content.get(blob);
      if (!bytes) throw new Error(`the stored content ${blob.slice(0, 12)} is missing or damaged`);
      return bytes;
    },
    content(given) {
      const bytes = Buffer.from(given);
      return bytes.length <= INLINE && isUtf8(bytes) && !bytes.includes(0)
        ? bytes.toString()
        : { blob: content.put(bytes) };
    },
  };
}
