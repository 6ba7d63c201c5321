export { writeExecutable } from '../executable/build.ts';
export { raise } from './raise.ts';
