import { defineKind, type SchemaTools, type SpecOf } from '../sdk/kind.ts';

function spec({ fields, text }: SchemaTools) {
  return fields({
    age: text.describe("The value, encrypted with age to the Mesh's `key`. `mesh secret set` writes it."),
  });
}
export type SecretSpec = SpecOf<typeof spec>;

export const secret = defineKind({
  kind: 'Secret',
  description: "A password, token or key. It is encrypted to the mesh's key, so it is safe to keep in git.",
  spec,
  hidesSpec: true,
  page: ({ name }) => ({ facts: { Value: 'never shown here' }, next: [`mesh secret get ${name}`] }),
});
