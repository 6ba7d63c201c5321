import { byPlace, formatProblem, startOf } from '../../../resources/parse/problem.ts';
import type { Position } from '../../../resources/records/resource.ts';
import type { Field } from './field.ts';

const HEADINGS = {
  blocks: 'Needed before it can run',
  needs: 'Needs a value or a file',
  dropped: 'Not carried over',
  plain: 'In plain text',
  differs: 'Works differently',
};

export type NoteKind = keyof typeof HEADINGS;

export interface Note {
  kind: NoteKind;
  at?: Position;
  message: string;
  fix?: string;
}

/** All that an import has to tell. No note quotes a value that may be a secret. */
export class Notes {
  private readonly notes = new Map<string, Note>();

  /** The field's name is put before the cause. */
  add(kind: NoteKind, field: Field, cause: string, fix?: string): void {
    // What is not valid only for want of a variable is carried over once that is set.
    if (kind === 'dropped' && field.incomplete) kind = 'needs';
    const note = { kind, at: field.origin.placeOf(field.path), message: `${field.name}: ${cause}`, fix };
    this.notes.set(JSON.stringify(note), note);
  }

  of(kind: NoteKind): Note[] {
    const found = [...this.notes.values()].filter((note) => note.kind === kind);
    return found.sort((a, b) => byPlace(a.at ?? startOf(''), b.at ?? startOf('')));
  }

  toString(): string {
    const sections = Object.entries(HEADINGS).map(([kind, heading]) => {
      const notes = this.of(kind as NoteKind);
      // A way out is given once for a run of notes that share it.
      const lines = notes.map((note, at) => lineOf(note.fix === notes[at + 1]?.fix ? { ...note, fix: '' } : note));
      return lines.length > 0 ? `\n${heading}:\n${lines.join('\n').replace(/^/gm, '  ')}\n` : '';
    });
    return sections.join('');
  }
}

export function lineOf({ at, message, fix }: Note): string {
  const line = formatProblem({ ...(at ?? startOf('')), message, fix });
  return at ? line : line.slice(line.indexOf(' ') + 1);
}
