import { simulate } from './simulate.ts';

describe('a mesh under random edits, crashes and disconnections', function () {
  this.timeout(120_000);

  for (let first = 1; first <= 60; first += 20) {
    it(`loses nothing and ends as a fresh run does, in seeds ${first} to ${first + 19}`, async () => {
      for (let seed = first; seed < first + 20; seed++) {
        await simulate(seed).catch((error) => {
          throw new Error(`${error.message}\nSee it again with: npm run simulate -- 1 ${seed}`, { cause: error });
        });
      }
    });
  }
});
