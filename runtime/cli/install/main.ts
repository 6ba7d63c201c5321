export { writeExecutable } from '../../packaging/build.ts';
export { raise } from './install.ts';
