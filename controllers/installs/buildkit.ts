import { nodes } from '../../resources/records/node.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { PackageShape, Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus } from '../../resources/sdk/shape-status.ts';
import type { View } from '../../resources/sdk/stage.ts';

/** What Docker's older builder rejects, or silently gets wrong. */
const BUILDKIT_SYNTAX = [
  /^#\s*syntax\s*=/im,
  /^\s*RUN[\s\\]+--(mount|network|security)\b/im,
  /^\s*(COPY|ADD)([\s\\]+--\S+)*[\s\\]+--(link|chmod|parents|exclude|checksum|keep-git-dir)\b/im,
  /^\s*(RUN|COPY|ADD)\b.*<<-?["']?\w/im,
  /\b(TARGET|BUILD)(PLATFORM|OS|ARCH|VARIANT)\b/,
];

export function needsBuildKit(dockerfile: string): boolean {
  return BUILDKIT_SYNTAX.some((pattern) => pattern.test(dockerfile));
}

/** Buildx, where the node's Docker lacks it. Once declared it stays, or its arrival would start the build again. */
export function buildxPackages(view: View, node: string, before: Shape[]): Shape[] {
  const name = view.get(nodes, node)?.facts?.runtime?.missingBuildx;
  if (name) return [{ id: shapeId.package(name), type: 'package', name } satisfies PackageShape];
  return before.filter((shape) => shape.type === 'package' && shapeStatus(view, node, shape).state !== 'failed');
}
