import { defineRecord } from './record.ts';

/** An instance's containers, under the instance's key. */
export interface Backend {
  node: string;
  /** The release that is up and healthy. */
  running?: string;
}

export const backends = defineRecord<Backend>({ name: 'backend', rank: 7, writer: 'containers' });
