import { defineRecord } from '../../../../resources/sdk/record.ts';

export const counters = defineRecord<{ n: number }>({
  name: 'counter',
  rank: 1,
  writer: 'counters',
  irreplaceable: true,
});
export const KEYS = ['a', 'b', 'c', 'd', 'e', 'f'];
