/** Lets many callers share one write. Each call is answered by a run that began after it. */
export function groupCommit(write: () => Promise<void>): () => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    if (next) return next;
    next = last.then(() => {
      next = undefined;
      return write();
    });
    last = next.catch(() => undefined);
    return next;
  };
}
