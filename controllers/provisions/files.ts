import { writtenAt } from '../../resources/records/release.ts';
import { shapeId } from '../../resources/shapes/id.ts';
import type { FileShape } from '../../resources/shapes/shape.ts';
import type { Content } from '../../resources/shapes/text.ts';
import type { Environment } from './environment.ts';
import { inModule, moduleOf, own } from './subject.ts';

export interface Rendered {
  /** Without `.liquid`, and without a leading slash. */
  target: string;
  content: Content;
  mode: string;
  owner?: string;
}

export function machineFiles(environment: Environment): FileShape[] {
  const { module, yields, assignment } = environment.subject;
  return module.features.files.map((path) => {
    const file = rendered(environment, 'files', path);
    const settings = own(module.spec.files, file.target);
    const shape = fileShape('', { ...file, mode: settings?.mode ?? file.mode, owner: settings?.owner });
    return yields ? { ...shape, yields: assignment } : shape;
  });
}

export function rendered(environment: Environment, folder: string, path: string): Rendered {
  const { subject, tools, view } = environment;
  const source = `${folder}/${path}`;
  const { blob, executable, size } = subject.module.files[source]!;
  const mode = executable ? '0755' : '0644';
  if (!path.endsWith('.liquid'))
    return { target: path, mode, content: size > 4096 ? { blob } : tools.content(tools.read(blob)) };
  const at = { ...inModule(subject), file: writtenAt(moduleOf(view, subject), source) };
  const { text, secret } = environment.render(Buffer.from(tools.read(blob)).toString(), source, at);
  const target = path.slice(0, -'.liquid'.length);
  if (secret) return { target, mode: executable ? '0700' : '0600', content: tools.seal(text) };
  return { target, mode, content: tools.content(text) };
}

export function fileShape(below: string, { target, content, mode, owner }: Rendered): FileShape {
  const path = `${below}/${target}`;
  return { id: shapeId.file(path), type: 'file', form: 'whole', path, content, mode, owner };
}
