export { type ComposeOptions, importCompose } from './compose/command.ts';
export { type ContainerOptions, importContainer } from './container/command.ts';
