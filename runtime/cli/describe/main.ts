export { candidates } from './candidates.ts';
export { confirm } from './confirm.ts';
export { describe } from './describe.ts';
export { events } from './events.ts';
export { get } from './get.ts';
export { graph } from './graph/graph.ts';
export { render } from './render.ts';
export { wait } from './wait.ts';
