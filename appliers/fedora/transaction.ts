import type { Plan } from '../packages/manager.ts';

/**
 * Reads the table that dnf 4 and dnf5 print before they ask. Under each heading, a package's name follows one space.
 * What it replaces, and the rest of a row that dnf 4 has wrapped, are indented further.
 */
export function planOf(output: string): Plan {
  const plan: Plan = { adds: [], disturbs: [] };
  let heading = '';
  for (const line of output.split('\n')) {
    if (line.startsWith('Transaction Summary')) break;
    if (/^\S/.test(line)) heading = line;
    const name = /^ (\S+)/.exec(line)?.[1];
    const replaced = /^\s{2,}replacing\s+(\S+?)(\.(noarch|x86_64|i686|aarch64|ppc64le|s390x|riscv64))?(\s|$)/.exec(
      line,
    )?.[1];
    if (replaced) plan.disturbs.push(replaced);
    else if (name && heading.startsWith('Installing')) plan.adds.push(name);
    else if (name && /^(Upgrading|Downgrading|Removing|Reinstalling)/.test(heading)) plan.disturbs.push(name);
  }
  return { adds: plan.adds, disturbs: [...new Set(plan.disturbs)] };
}
