import { dataMountsOf, imagesOf } from '../images.ts';
import type { Records } from '../records.ts';
import type { Block } from '../../../protocol/api/description.ts';
import { section, table, toned } from './blocks.ts';

export function containerSections(records: Records, key: string): Block[] {
  const images = imagesOf(records, key).map(({ container, image, pin }) => [
    container,
    image,
    pin ? toned('dim', `pinned to ${pin}`) : '',
  ]);
  const mounts = dataMountsOf(records, key).map(({ container, target, source, declared }) => [
    `${container}:${target}`,
    source,
    declared ? '' : toned('dim', "the image's VOLUME"),
  ]);
  return [...section('Images', table(images)), ...section('Volumes', table(mounts))];
}
