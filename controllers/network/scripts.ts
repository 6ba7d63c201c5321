import type { Content } from '../../resources/shapes/text.ts';
import type { Tools, View } from '../../resources/sdk/stage.ts';
import { filterScript } from '../../appliers/network/nftables.ts';
import { overlayScript } from '../../appliers/network/wireguard.ts';
import { probeScript } from '../../appliers/network/probe.ts';

/** The same on every node, so stored once. */
export function scripts(_view: View, _argument: string, tools: Tools): Record<'filter' | 'overlay' | 'probe', Content> {
  return {
    filter: tools.content(filterScript),
    overlay: tools.content(overlayScript),
    probe: tools.content(probeScript),
  };
}
