import { kinds } from '../../../resources/kinds/index.ts';
import { posix } from 'node:path';
import type { Named } from '../../../resources/parse/guess.ts';
import { parseModuleFolder } from '../../../resources/parse/module/folder.ts';
import { byPlace } from '../../../resources/parse/problem.ts';
import type { Resource } from '../../../resources/parse/resource.ts';
import { builtInFiles } from './built-in.ts';
import { startOfResource } from './problems.ts';
import type { Unit } from './unit.ts';

/** A good resource, and the unit that holds it. */
export interface Claim {
  resource: Resource;
  unit: Unit;
}

/** The place that one resource at a time can have. A store has one Mesh, whatever its name. */
export function slotOf({ kind, name }: Named): string {
  return kinds[kind].singleton ? kind : `${kind}/${name}`;
}

let builtIn: Unit[] | undefined;

/** Which files say what about each slot. */
export class Claims {
  /** Units that have problems, or are empty. What they held before may still be meant. */
  readonly troubled = new Map<string, Unit>();
  readonly #units = new Map<string, Unit>();
  readonly #good = new Map<string, Claim[]>();
  readonly #broken = new Map<string, Set<Unit>>();
  readonly #builtIn = new Map<string, Claim>();

  constructor() {
    builtIn ??= [...builtInFiles()].map(([name, files]) => {
      const path = `<built-in>/${name}`;
      return { path, ...parseModuleFolder({ folder: path, files, builtIn: true, problems: [] }) };
    });
    for (const unit of builtIn) {
      if (unit.problems.length > 0) this.troubled.set(unit.path, unit);
      for (const resource of unit.resources) this.#builtIn.set(slotOf(resource), { resource, unit });
    }
  }

  /** Takes in changed units, and gives the slots that they touch. */
  update(changes: Map<string, Unit | undefined>): Set<string> {
    const touched = new Set<string>();
    for (const [path, unit] of changes) {
      const before = this.#units.get(path);
      for (const slot of before ? slotsOf(before) : []) {
        const others = this.#good.get(slot)?.filter((claim) => claim.unit !== before) ?? [];
        if (others.length > 0) this.#good.set(slot, others);
        else this.#good.delete(slot);
        if (this.#broken.get(slot)?.delete(before!) && this.#broken.get(slot)!.size === 0) this.#broken.delete(slot);
        touched.add(slot);
      }
      this.#units.delete(path);
      this.troubled.delete(path);
      if (unit) this.#add(unit).forEach((slot) => touched.add(slot));
    }
    return touched;
  }

  slots(): string[] {
    return [...new Set([...this.#builtIn.keys(), ...this.#good.keys()])];
  }

  /** In the order of their files. */
  good(slot: string): Claim[] {
    return (this.#good.get(slot) ?? []).toSorted((a, b) =>
      byPlace(startOfResource(a.resource), startOfResource(b.resource)),
    );
  }

  builtIn(slot: string): Claim | undefined {
    return this.#builtIn.get(slot);
  }

  /** Whether some document that cannot be read seems to be this resource. */
  broken(slot: string): boolean {
    return this.#broken.has(slot);
  }

  /** The troubled unit that is `file`, or a folder above it. */
  troubleAt(file: string): Unit | undefined {
    for (let path = file; ; path = posix.dirname(path)) {
      if (this.troubled.has(path) || path === '.' || path === '/') return this.troubled.get(path);
    }
  }

  #add(unit: Unit): Set<string> {
    this.#units.set(unit.path, unit);
    if (unit.problems.length > 0 || unit.resources.length === 0) this.troubled.set(unit.path, unit);
    for (const resource of unit.resources) {
      const claims = this.#good.get(slotOf(resource));
      if (claims) claims.push({ resource, unit });
      else this.#good.set(slotOf(resource), [{ resource, unit }]);
    }
    for (const slot of unit.problems.flatMap(({ resources }) => resources.map(slotOf))) {
      this.#broken.set(slot, (this.#broken.get(slot) ?? new Set<Unit>()).add(unit));
    }
    return slotsOf(unit);
  }
}

function slotsOf({ resources, problems }: Unit): Set<string> {
  return new Set([...resources, ...problems.flatMap((problem) => problem.resources)].map(slotOf));
}
