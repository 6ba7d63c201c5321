import { recordPages, recordsMeant, resourcePages } from '../../../../runtime/cli/describe/describe.ts';
import { overviewPage, SCREEN } from '../../../../runtime/cli/describe/pages/overview.ts';
import { overviewOf } from '../../../../runtime/plane/status/overview.ts';
import { descriptionsOf } from '../../../../runtime/plane/status/views/description.ts';
import { recordDescriptionOf, requireRecordType } from '../../../../runtime/plane/status/views/record.ts';
import { judge } from '../../../../runtime/plane/status/goal.ts';
import { manifestOf } from '../../../../runtime/plane/status/manifest.ts';
import { Records } from '../../../../runtime/plane/status/records.ts';
import { statusOf } from '../../../../runtime/plane/status/status.ts';
import { parseSubjects } from '../../../../runtime/plane/status/subject.ts';
import { textOf } from '../../../../runtime/cli/describe/text/lines.ts';
import { resource } from '../../../support/memory-mesh.ts';

export const healthy = { running: true, late: [], faults: [] };

export const file = (kind, name, spec = {}, labels = undefined) => ({
  [`${name}.${kind.toLowerCase()}.yaml`]: resource(kind, name, spec, labels),
});

export const twoNodes = {
  ...file('Node', 'hub', { endpoint: '203.0.113.1', publicDomain: 'example.org' }),
  ...file('Node', 'ace', { endpoint: '203.0.113.2', publicDomain: 'example.org' }),
};

export const proxies = {
  ...file('Assignment', 'caddy', { module: 'caddy', nodes: 'all', holds: ['mesh-proxy'] }),
  ...file('Assignment', 'hub', { module: 'hub', node: 'hub', holds: ['mesh-ingress'] }),
};

/** One container on ace, with a variable and a generated secret. */
export function app(name, { image = 'web:1', module = {}, ...spec } = {}) {
  const env = { MODE: 'a', KEY: { generate: { bytes: 16 } } };
  const place = spec.nodes ? {} : { node: 'ace' };
  return file('Assignment', name, { module: { env, containers: { app: { image } }, ...module }, ...place, ...spec });
}

export const routed = (label) => ({ endpoints: { http: { container: 'app', port: 80, route: label } } });

/** The lines of `mesh describe WORDS`, and whether `--check` passes. */
export function description(state, words, plane = healthy) {
  const records = new Records(state);
  const sent = (answer) => JSON.parse(JSON.stringify(answer));
  if (words.length === 0) return overviewPage(sent(overviewOf(records, plane, SCREEN)));
  const meant = recordsMeant(words);
  if (meant) {
    const type = requireRecordType(meant.type);
    const keys = meant.key.length > 0 ? meant.key : records.keys(type);
    return recordPages(meant.type, sent({ items: keys.map((key) => recordDescriptionOf(records, type, key)) }));
  }
  const asked = parseSubjects(words, records);
  return resourcePages(sent({ plane, asked, items: [...descriptionsOf(() => records, asked, plane)] }));
}

/** What `mesh describe WORDS` prints. */
export const described = (mesh, ...words) => textOf(description(mesh.state, words).lines);

/** What `mesh wait` makes of the mesh as it is. */
export const judged = (mesh, words, goal = {}) =>
  judge(new Records(mesh.state), {
    subjects: words === 'all' ? words : parseSubjects([words]),
    until: 'ready',
    ...goal,
  });

/** What `mesh get KIND NAME -o json` prints. */
export function got(mesh, kind, name, plane = healthy) {
  const records = new Records(mesh.state);
  return manifestOf(records, statusOf(records, { kind, name }), plane);
}

export const readyOf = (mesh, kind, name) => got(mesh, kind, name).status.conditions[0];
