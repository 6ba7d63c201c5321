import { Failure } from '../../../resources/failure.ts';
import { recordTypeOf, typeNamed } from '../../../resources/records/index.ts';
import type { Api } from '../../protocol/api/client.ts';
import type { Output } from '../../protocol/api/contract.ts';
import { plural, subjectKindOf } from '../../protocol/api/wording.ts';
import type { Where } from '../../protocol/location.ts';
import { apiOf } from '../api.ts';
import { describeHere } from './here.ts';
import { isOnlyNode } from '../local/whereabouts.ts';
import { type Description, overviewPage, SCREEN } from './pages/overview.ts';
import { recordPage } from './pages/record.ts';
import { resourcePage } from './pages/resource.ts';
import { type Line, print } from './text/lines.ts';

export interface DescribeOptions extends Where {
  check?: boolean;
  /** Of a partial host. */
  root?: string;
}

export async function describe(words: string[], options: DescribeOptions): Promise<void> {
  const { root } = options;
  if (root !== undefined && words.length > 0)
    throw new Failure('A host describes only itself.', `Run \`mesh describe --root ${root}\` with no name.`);
  const isLocal = root !== undefined || (words.length === 0 && isOnlyNode(options));
  const { lines, well } = await (isLocal ? describeHere(root) : describeMesh(apiOf(options), words));
  print(lines);
  if (options.check && !well) process.exitCode = 1;
}

/** Of the mesh, of `KIND [NAME…]`, or of `[record] TYPE [KEY…]`. */
export async function describeMesh(api: Api, words: string[]): Promise<Description> {
  if (words.length === 0) return overviewPage(await api.call('GET /v1/overview', { limit: SCREEN }));
  const record = recordsMeant(words);
  if (record) return recordPages(record.type, await api.call('GET /v1/records', record));
  return resourcePages(await api.call('GET /v1/descriptions', { subject: words }));
}

/** A word that is both a kind and a type of record means the kind, unless `record` comes before it. */
export function recordsMeant(words: string[]): { type: string; key: string[] } | undefined {
  const raw = /^records?$/i.test(words[0] ?? '');
  const [first = '', ...rest] = words.slice(raw ? 1 : 0);
  const [type = '', ...key] = first.includes('/') ? first.split(/\/(.*)/, 2) : [first, ...rest];
  return raw || (recordTypeOf(type) && !subjectKindOf(type)) ? { type, key } : undefined;
}

export function recordPages(word: string, { items }: Output<'GET /v1/records'>): Description {
  const none = `There is no ${(recordTypeOf(word) ?? typeNamed(word)).title} record.`;
  return { lines: apart(items.map(recordPage), none), well: items.every(({ well }) => well) };
}

export function resourcePages({ plane, asked, items }: Output<'GET /v1/descriptions'>): Description {
  const none = `There are no ${asked.map(({ kind }) => plural(kind)).join(' or ')}.`;
  return {
    lines: apart(
      items.map((item) => resourcePage(item, plane)),
      none,
    ),
    well: plane.faults.length === 0 && items.every(({ well }) => well),
  };
}

function apart(pages: Line[][], none: string): Line[] {
  return pages.length > 0 ? pages.flatMap((lines, index) => (index > 0 ? [[], [], ...lines] : lines)) : [[none]];
}
