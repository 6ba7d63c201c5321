export { writeExecutable } from '../executable/build.ts';
