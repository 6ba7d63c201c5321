// The control plane's one entry for the CLI. Each part is a bundle of its own, loaded when it is needed.
export { locate } from './store/locate.ts';

export const loadApi = (): Promise<typeof import('./api/main.ts')> => import('./api/main.ts');
