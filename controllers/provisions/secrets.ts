import type { EnvSource } from '../../resources/schema/module.ts';
import { requested } from '../../resources/records/link.ts';
import { type GeneratedSecret, rotationSubject } from '../../resources/records/identity.ts';
import type { Context } from '../../resources/sdk/stage.ts';
import { own, type Subject } from './subject.ts';

type SecretContext = Pick<Context<unknown>, 'view' | 'tools'>;

/** The assignment's word over the module's. */
export function sourcesOf(subject: Pick<Subject, 'module' | 'env'>): Record<string, EnvSource> {
  return { ...subject.module.spec.env, ...subject.env };
}

/** Those of variables that are no longer declared stay: the data that they open is still there. */
export function secretsOf(means: SecretContext, subjects: Subject[], had: Record<string, GeneratedSecret>): typeof had {
  const secrets = { ...had };
  for (const subject of subjects) {
    for (const [name, source] of Object.entries(sourcesOf(subject))) {
      if (typeof source !== 'object' || !('generate' in source)) continue;
      secrets[name] = generated(means, subject.id, name, source.generate.bytes, own(secrets, name));
    }
  }
  return secrets;
}

/** The secret that there is, unless there is none or its rotation was asked for. Hex needs no quoting anywhere. */
export function generated(
  { view, tools }: SecretContext,
  id: string,
  name: string,
  bytes: number,
  had?: GeneratedSecret,
): GeneratedSecret {
  const rotated = requested(view, 'rotate', rotationSubject(id, name))?.at;
  if (had && (rotated ?? 0) <= (had.rotated ?? 0)) return had;
  return { ...tools.seal(Buffer.from(tools.random(bytes)).toString('hex')), rotated };
}
