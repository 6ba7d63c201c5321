import { nextMark } from '../../runtime/plane/state/state.ts';
import { memoryState } from '../../runtime/plane/state/memory.ts';

export class Crash extends Error {}

/**
 * State as separate processes have it: each watcher hears of each journal in order but in its own time, and a writer
 * can die with only some records of a batch on disk, which its watchers learn when it next commits.
 */
export function shakyState(dice, standing) {
  const disk = memoryState();
  void disk.put('standing', standing);
  const marks = new Map();
  const broken = new Set();
  const feeds = new Set();
  const whole = ({ journal, types }) => ({
    journal,
    whole: true,
    mark: marks.get(journal),
    changes: types.flatMap((type) => disk.list(type).map((document) => ({ type, key: document.key, document }))),
  });

  const state = {
    ...disk,
    /** The odds that the next commit of a stage is cut short. */
    crashOdds: 0,
    mark: (journal) => marks.get(journal),

    async put(journal, changes, progress) {
      if (dice.chance(state.crashOdds)) {
        await disk.put(
          journal,
          changes.filter(() => dice.chance(0.5)),
        );
        broken.add(journal);
        throw new Crash();
      }
      await disk.put(journal, changes);
      const afresh = broken.delete(journal);
      const mark = nextMark(
        marks.get(journal),
        changes.length > 0,
        afresh ? { ...progress, significant: true } : progress,
      );
      marks.set(journal, mark);
      for (const feed of feeds) {
        if (feed.journal !== journal) continue;
        const names = feed.types.map(({ name }) => name);
        feed.queue.push(
          afresh ? whole(feed) : { journal, mark, changes: changes.filter(({ type }) => names.includes(type.name)) },
        );
      }
      return mark;
    },

    /** The state as one watcher has it. `hear` lets it learn of all that is new, or with `some` of a part. */
    for() {
      const own = [];
      return {
        ...disk,
        put: state.put,
        mark: state.mark,
        watch(types, listener) {
          for (const journal of new Set(types.map((type) => type.journal))) {
            const feed = { journal, listener, queue: [], types: types.filter((type) => type.journal === journal) };
            own.push(feed);
            feeds.add(feed);
            listener(whole(feed));
          }
          return () => own.forEach((feed) => feeds.delete(feed));
        },
        hasNews: () => own.some(({ queue }) => queue.length > 0),
        hear(some) {
          for (const { queue, listener } of own) {
            if (queue.length > 0)
              queue.splice(0, some && dice.chance(0.2) ? dice.below(queue.length) : queue.length).forEach(listener);
          }
        },
      };
    },
  };
  return state;
}
