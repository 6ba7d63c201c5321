// Loaded before any lab test: where no lab can run, none of them starts.
import { obstacle } from './computer.ts';

const reason = obstacle();
if (reason) {
  const required = process.env.CI === 'true';
  console.error(`${required ? 'CI may not skip the lab tests.' : 'Skipped the lab tests.'} ${reason}`);
  process.exit(required ? 1 : 0);
}
