// What a module's `packages` come to on one node.
import { understands } from './capability.ts';
import { frozenPodmanServices } from './compat/first-release.ts';
import { isFirstFamily, type OsFamily } from './os-families.ts';
import type { MachineFacts } from './profile.ts';

/** One name for every OS, or a name for each. */
export type PackageChoice = string | Partial<Record<OsFamily | 'default', string>>;

/** In place of a name: this OS needs no package. */
export const NO_PACKAGE = 'none';

type Os = MachineFacts['os'];

/** The packages to install. A choice that says nothing about this OS adds none: see `unnamedPackages`. */
export function packageNames(choices: PackageChoice[], os: Os, builtIn = false): string[] {
  return [...new Set(choices.flatMap((choice) => namesFor(choice, os, builtIn) ?? []))];
}

/** The choices that say nothing about this OS, although their author may not have thought of it. */
export function unnamedPackages(choices: PackageChoice[], os: Os, builtIn = false): PackageChoice[] {
  return choices.filter((choice) => namesFor(choice, os, builtIn) === undefined);
}

/** The services that Podman needs on this node, and that do not run by default. */
export function podmanServices(facts: MachineFacts): string[] {
  return understands(facts) ? (facts.os.podmanServices ?? []) : frozenPodmanServices(facts);
}

function namesFor(choice: PackageChoice, { family, builtInPackages = {} }: Os, builtIn: boolean): string[] | undefined {
  const onDebian = typeof choice === 'string' ? choice : choice.debian;
  if (builtIn && onDebian && Object.hasOwn(builtInPackages, onDebian)) return builtInPackages[onDebian];
  if (typeof choice === 'string') return [choice];
  const name = (family && Object.hasOwn(choice, family) ? choice[family] : undefined) ?? choice.default;
  // Every module's author could name those, so to leave one out says that it needs nothing.
  if (name === undefined) return isFirstFamily(family) ? [] : undefined;
  return name === NO_PACKAGE ? [] : [name];
}
