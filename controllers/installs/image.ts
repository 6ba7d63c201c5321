import { notReady, ready } from '../../resources/sdk/conditions.ts';
import { declaredBefore } from '../../resources/node-scripts.ts';
import { hostPaths } from '../../resources/paths.ts';
import { type Build, type Image, images, installs, installsByBuild } from '../../resources/records/install.ts';
import { splitInstanceKey } from '../../resources/records/instance.ts';
import { nodes } from '../../resources/records/node.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { ActionShape, Shape } from '../../resources/shapes/shape.ts';
import { shapeStatus, unready } from '../../resources/sdk/shape-status.ts';
import type { Stage } from '../../resources/sdk/stage.ts';
import { buildImage, untagImage } from '../../resources/shell/images.ts';
import { buildxPackages, needsBuildKit } from './buildkit.ts';
import { isLinked } from './dependencies.ts';
import { blobFile } from './programs.ts';

const BUILD_TIMEOUT = 60 * 60_000;
const REFERENCE = /^(\S+@)?sha256:[0-9a-f]{64}$/;

export const imageStage: Stage<Image> = {
  writes: images,
  reads: [nodes, installs],
  sources: [{ type: installs, keys: (key, view) => Object.keys(view.get(installs, key)?.builds ?? {}) }],
  reconcile(key, { view, previous, tools }) {
    const users = view.find(installsByBuild, key);
    const build = users[0]?.value.builds[key];
    if (!build) return 'gone';
    const had = previous?.value;
    const candidates = users.map((user) => splitInstanceKey(user.key).node);
    const built = (value: Image): ReturnType<typeof ready>[] => [
      ready('Built', `${build.name} is ${value.reference}.`),
    ];
    if (had?.reference && !candidates.includes(had.builder)) return { value: had, shapes: {}, conditions: built(had) };
    const preferred = [...candidates.filter((node) => node === had?.builder), ...candidates];
    const builder = had?.reference ? had.builder : (preferred.find((node) => isLinked(view, node)) ?? preferred[0]!);
    const dockerfile = build.files.Dockerfile && Buffer.from(tools.read(build.files.Dockerfile.blob)).toString();
    const buildKit = needsBuildKit(dockerfile ?? '')
      ? buildxPackages(view, builder, declaredBefore(previous))
      : undefined;
    const shapes = shapesOf(key, build, buildKit);
    const seen = shapeStatus(view, builder, shapes.at(-1)!);
    const printed = seen.state === 'ready' ? seen.facts?.output?.trim().split('\n').at(-1) : undefined;
    const found = printed && REFERENCE.test(printed) ? printed : undefined;
    // What the registry has stays good. What a node builds again is all that the node has.
    const value = {
      name: build.name,
      builder,
      reference: build.registry ? (had?.reference ?? found) : (found ?? had?.reference),
    };
    const silent = notReady('NoDigest', `The build of ${build.name} on ${builder} gave no digest.`, {
      shape: { node: builder, id: shapes.at(-1)!.id },
    });
    return {
      value,
      shapes: { [builder]: shapes },
      conditions: value.reference ? built(value) : [unready(view, builder, shapes) ?? silent],
    };
  },
};

/** The build comes last. No id starts with a dot, so its folder is no instance's. `buildKit` is what BuildKit lacks. */
function shapesOf(key: string, { name, files, registry }: Build, buildKit?: Shape[]): Shape[] {
  const folder = hostPaths.module(`.build-${key}`);
  const context = [
    ...(buildKit ?? []),
    ...Object.entries(files).map(([path, file]) => blobFile(`${folder}/${path}`, file)),
  ];
  const tag = `${registry?.address ?? 'localhost/mesh'}/${name}:${key}`;
  const action: ActionShape = {
    id: shapeId.action(`build/${name}/${key}`),
    type: 'action',
    command: buildImage(folder, tag, { push: registry !== undefined }),
    // In its own format, Podman drops a HEALTHCHECK.
    env: { BUILDAH_FORMAT: 'docker', ...(buildKit && { DOCKER_BUILDKIT: '1' }) },
    undo: untagImage(tag),
    when: { once: true },
    timeout: BUILD_TIMEOUT,
    needs: context.map(({ id }) => ({ id })),
  };
  return [...context, action];
}
