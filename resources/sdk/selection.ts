import type { Selector } from '../kinds/index.ts';
import { nodes } from '../records/node.ts';
import { selects } from '../selectors.ts';
import type { View } from './stage.ts';

/** The names of the nodes that a `nodeSelector` field chooses, joined or not. One that is leaving is never chosen. */
export function selectedNodes(view: View, selector: Selector | 'all'): string[] {
  return view.derive(chosenBy, JSON.stringify(selector));
}

function chosenBy(view: View, written: string): string[] {
  const selector = JSON.parse(written) as Selector | 'all';
  return view.list(nodes).flatMap(({ key, value }) => (!value.leaving && selects(selector, value.labels) ? [key] : []));
}
