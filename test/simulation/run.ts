// npm run simulate -- [COUNT] [FIRST]. With a count of 1, it prints all that happens.
import { simulate } from './simulate.ts';

const [count = 10_000, first = 1] = process.argv.slice(2).map(Number);
const started = performance.now();
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  try {
    await simulate(seed, count === 1 ? console.log : undefined);
  } catch (error) {
    failed += 1;
    console.log(`seed ${seed}: ${count === 1 ? error.stack : error.message.replace(/\s+/g, ' ').slice(0, 300)}`);
  }
  const played = seed - first + 1;
  if (played % 250 === 0) console.error(`${played} played, ${failed} failed`);
}
console.log(`${count - failed} passed, ${failed} failed`);
console.log(`in ${Math.round((performance.now() - started) / 1000)} s`);
process.exitCode = failed > 0 ? 1 : 0;
