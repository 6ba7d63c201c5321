export { writeExecutable } from '../../packaging/build.ts';
export { install } from './install.ts';
