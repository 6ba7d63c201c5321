import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const LARGE = 48 * 1024 * 1024;

let bounded = false;

/** For a process that was not started with a small young generation. It would grow to 32 MiB under a large mesh. */
export function boundYoungHeap(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}

/**
 * V8 lets a heap grow to four times what is live before it collects, and a large mesh has a dozen such heaps. The flag
 * is set here and not at the start, because the one-file executable cannot be given it and a small mesh has no need.
 */
export function boundLargeHeap(): void {
  if (bounded || getHeapStatistics().used_heap_size < LARGE) return;
  bounded = true;
  setFlagsFromString('--heap-growing-percent=50');
}
