/**
 * The OS families. Each has its code in appliers/NAME/family.ts, and its name is a key of a module's `packages`.
 * `ids` are the values of ID and ID_LIKE in os-release that mean it.
 */
export const osFamilies = {
  debian: { title: 'Debian and Ubuntu', ids: ['debian', 'ubuntu', 'raspbian'] },
  arch: { title: 'Arch', ids: ['arch', 'archarm'] },
  alpine: { title: 'Alpine', ids: ['alpine'] },
  fedora: { title: 'Fedora, RHEL and their kin', ids: ['fedora', 'rhel', 'centos'] },
} satisfies Record<string, { title: string; ids: string[] }>;

export type OsFamily = keyof typeof osFamilies;

export const osFamilyNames = Object.keys(osFamilies) as OsFamily[];

/** Whether the first release knew it. This list never grows. */
export function isFirstFamily(family: string | undefined): boolean {
  return family === 'debian' || family === 'arch' || family === 'alpine';
}
