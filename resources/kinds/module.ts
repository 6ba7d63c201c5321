import { defineKind } from '../sdk/kind.ts';

export type { ModuleSpec } from '../schema/module.ts';

export const moduleKind = defineKind({
  kind: 'Module',
  description:
    'Something that can be installed, like a Compose project: a folder with a module.yaml, or one document if it ' +
    "needs no files. A store's module replaces the built-in one of the same name.",
  // An Assignment can hold the same schema inline.
  spec: ({ moduleSpec }) => moduleSpec,
  references: [
    { field: 'dependsOn.*', to: 'Module' },
    { field: 'env.*.secret', to: 'Secret' },
  ],
  checksOwnReferences: true,
});
