import { createRoot, DAY } from '../../resources/certificates.ts';
import { authorities, type Authority } from '../../resources/records/authority.ts';
import { settings } from '../../resources/records/node.ts';
import { ready } from '../../resources/sdk/conditions.ts';
import { sameKey, type Stage } from '../../resources/sdk/stage.ts';

const ROOT_LIFE = 30 * 365 * DAY;
/** Of a node's certificate. Apple's systems accept no more than 825 days, even from a private root. */
export const LIFE = 730 * DAY;

export const authorityStage: Stage<Authority> = {
  reads: [settings],
  writes: authorities,
  sources: [sameKey(settings)],
  async reconcile(_key, { view, previous, now, tools }) {
    const suffix = view.get(settings, 'mesh')?.suffix;
    if (!suffix) return {};
    let value = previous?.value;
    if (value?.suffix !== suffix || now >= value.expires - LIFE) {
      const expires = now + ROOT_LIFE;
      const root = await createRoot(tools.mesh, suffix, { now, expires, random: (bytes) => tools.random(bytes) });
      value = { root: root.certificate, suffix, key: tools.seal(root.key), expires };
    }
    return { value, conditions: [ready('Created', `the root certificate vouches for names below ${suffix}`)] };
  },
};
