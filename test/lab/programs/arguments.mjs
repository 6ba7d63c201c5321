// Prints each command line that appears on the machine, once. A process is read again for as long as it may yet exec.
import { readdirSync, readFileSync } from 'node:fs';

const [looks, seen] = [new Map(), new Set()];

setInterval(() => {
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    looks.set(pid, (looks.get(pid) ?? 0) + 1);
    if (looks.get(pid) > 100) continue;
    try {
      const line = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
      if (!seen.has(line)) console.log(line);
      seen.add(line);
    } catch {
      // It has ended.
    }
  }
}, 5);
