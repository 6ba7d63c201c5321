export const document = (kind, name, spec = '{}') =>
  `apiVersion: mesh/v1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec: ${spec}\n`;

export const node = (name, spec?) => document('Node', name, spec);

export const together = (...documents) => documents.join('---\n');
