import { expect } from 'chai';
import { z } from 'zod';
import { contract } from '../../../../runtime/protocol/api/contract.ts';
import { openApiDocument } from '../../../../runtime/protocol/api/openapi.ts';
import { roles } from '../../../../runtime/protocol/api/route.ts';
import { validatorOf } from '../../../support/openapi.ts';

describe('the OpenAPI document', () => {
  const document = JSON.parse(JSON.stringify(openApiDocument()));
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ key: `${method.toUpperCase()} ${path}`, operation })),
  );

  it('has the structure that OpenAPI 3.1 requires, and a role for each route', () => {
    const schema = z.record(z.string(), z.unknown());
    const content = z.record(z.string().regex(/^application\/[\w-]+$/), z.strictObject({ schema }));
    const operation = z.strictObject({
      operationId: z.string().regex(/^\w+$/),
      summary: z.string().min(1),
      'x-role': z.enum(roles),
      parameters: z.array(
        z.strictObject({ name: z.string(), in: z.enum(['path', 'query']), required: z.boolean(), schema }),
      ),
      requestBody: z.strictObject({ content }).optional(),
      responses: z.record(
        z.string().regex(/^([1-5]\d\d|default)$/),
        z.object({ description: z.string(), content: content.optional() }),
      ),
    });
    z.strictObject({
      openapi: z.literal('3.1.0'),
      info: z.object({ title: z.string(), version: z.string() }),
      paths: z.record(
        z.string().startsWith('/v1/'),
        z.partialRecord(z.enum(['get', 'post', 'put', 'delete']), operation),
      ),
      components: z.strictObject({ schemas: z.record(z.string().regex(/^[A-Z]\w*$/), schema) }),
    }).parse(document);
    expect(operations.map(({ key }) => key)).to.have.members(Object.keys(contract));
  });

  it('has no two operations with one id, and no two paths that differ only in their parameters', () => {
    const ids = operations.map(({ operation }) => operation.operationId);
    const paths = Object.keys(document.paths).map((path) => path.replace(/\{\w+\}/g, '{}'));
    for (const all of [ids, paths]) expect([...new Set(all)]).to.eql(all);
  });

  it('requires each parameter of a path', () => {
    for (const { key, operation } of operations) {
      const declared = operation.parameters.filter((it) => it.in === 'path' && it.required).map(({ name }) => name);
      expect(declared, key).to.have.members(key.match(/(?<=\{)\w+/g) ?? []);
    }
  });

  it('refers only to schemas that it has, and each can be compiled', () => {
    const known = Object.keys(document.components.schemas).map((name) => `#/components/schemas/${name}`);
    expect(known).to.include.members([...new Set(JSON.stringify(document).match(/(?<="\$ref":")[^"]*/g))]);
    for (const { key } of operations) expect(validatorOf(document, key).safeParse(0).success, key).to.equal(false);
  });
});
