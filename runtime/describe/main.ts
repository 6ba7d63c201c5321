export { describe } from './describe.ts';
export { get, type GetOptions } from './get.ts';
export { render } from './render.ts';
export { wait, type WaitOptions } from './wait.ts';
