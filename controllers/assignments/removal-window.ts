import { type Admission, instances, removalWindows } from '../../resources/records/instance.ts';
import { type Context, defineIndex, type Stage, type Step } from '../../resources/sdk/stage.ts';

export const WINDOW = 10 * 60_000;

/** All but the built-in modules that a starter store assigns. */
export function isOperators({ builtIn, moduleName }: Admission): boolean {
  return !builtIn || ['postgres', 'registry'].includes(moduleName);
}

/** Under `held` or `leaving`: the removals that count towards a hold on removing too much. */
export const counted = defineIndex(instances, ({ admitted, unwanted, leaving }) =>
  admitted && unwanted && !unwanted.excused && !unwanted.moves && isOperators(admitted)
    ? [leaving ? 'leaving' : 'held']
    : [],
);

type RemovalWindow = Record<string, number>;

export const removalWindowStage: Stage<RemovalWindow> = {
  writes: removalWindows,
  reads: [instances],
  sources: [{ type: instances, keys: () => ['mesh'] }],
  reconcile,
};

/** Remembers removals for a while after their instances have gone. */
function reconcile(_key: string, { view, previous, now }: Context<RemovalWindow>): Step<RemovalWindow> {
  const leaving = view
    .find(counted, 'leaving')
    .map(({ key, value }): [string, number] => [key, value.unwanted?.since ?? now]);
  const recent = [...Object.entries(previous?.value ?? {}), ...leaving].filter(([key, at]) => {
    const instance = view.get(instances, key);
    return at > now - WINDOW && (!instance || instance.unwanted);
  });
  if (recent.length === 0) return 'gone';
  return { value: Object.fromEntries(recent), wakeAt: Math.min(...recent.map(([, at]) => at)) + WINDOW };
}
