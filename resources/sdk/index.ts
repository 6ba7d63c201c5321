// All that a controller needs. docs/extending.md builds one.
export * from './conditions.ts';
export * from './holds.ts';
export * from './kind.ts';
export * from './machine.ts';
export * from './record.ts';
export * from './resource.ts';
export * from './selection.ts';
export * from './shape-status.ts';
export * from './stage.ts';

export { compare, digestOf, equal } from '../digest.ts';
export { requests } from '../records/link.ts';
export { type Node, nodes, type Settings, settings } from '../records/node.ts';
export type { Resource } from '../records/resource.ts';
export { selects } from '../selectors.ts';
export type { ContainerShape } from '../shapes/container.ts';
export { needExactly, shapeId } from '../shapes/id.ts';
export type { ActionShape, DirectoryShape, FileShape, PackageShape, ServiceShape, Shape } from '../shapes/shape.ts';
