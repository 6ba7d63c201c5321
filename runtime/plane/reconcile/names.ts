import { stageWriters } from '../../../resources/records/index.ts';

/** The controllers that `mesh up` runs: each that a record names as its writer. The link runs `declarations` itself. */
export const controllerNames: string[] = stageWriters.filter((writer) => writer !== 'link');
