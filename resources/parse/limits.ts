const MIB = 1024 * 1024;

/** What a store may hold. docs/reference/store.md states the same figures. */
export const LIMITS = {
  fileBytes: 4 * MIB,
  documents: 20_000,
  nesting: 64,
  aliases: 1000,
  /** In one document, with its aliases written out. */
  values: 20_000,
  templateBytes: MIB,
  moduleBytes: 128 * MIB,
  moduleFiles: 5000,
  selections: 64,
  /** Files and folders outside modules. A command that is run in / must end. */
  storeEntries: 100_000,
  folderDepth: 32,
  problemsPerFile: 200,
} as const;

export function mebibytes(bytes: number): string {
  return `${Number((bytes / MIB).toFixed(1))} MiB`;
}
