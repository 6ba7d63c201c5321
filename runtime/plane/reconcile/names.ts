/** The controllers that `mesh up` runs, by rank. The stages of `declarations` run inside the link. */
export const controllerNames = [
  'roster',
  'assignments',
  'seats',
  'routes',
  'provisions',
  'installs',
  'containers',
  'resolver',
  'network',
] as const;

export type ControllerName = (typeof controllerNames)[number] | 'declarations';
