import fastq from 'fastq';

export type Turns = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs the work that it is given in order, so many at once. */
export function turns(atOnce = 1): Turns {
  const queue = fastq.promise((work: () => Promise<unknown>) => work(), atOnce);
  return <T>(work: () => Promise<T>) => queue.push(work) as Promise<T>;
}

/** Answers all who ask at about the same time with one look, which always starts after they asked. */
export function together<K, V>(look: (keys: K[]) => Promise<V>): (keys: K[]) => Promise<V> {
  const inTurn = turns();
  let next: { keys: Set<K>; answer: Promise<V> } | undefined;
  return (keys) => {
    if (!next) {
      const gathered = new Set<K>();
      const answer = inTurn(async () => {
        await new Promise(setImmediate);
        next = undefined;
        return look([...gathered]);
      });
      next = { keys: gathered, answer };
    }
    for (const key of keys) next.keys.add(key);
    return next.answer;
  };
}
