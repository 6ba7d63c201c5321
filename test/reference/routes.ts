import { contract } from '../../runtime/protocol/api/contract.ts';
import type { Route } from '../../runtime/protocol/api/route.ts';

/** The table of routes in docs/reference/api.md. */
export function routesTable(): string {
  const rows = Object.entries<Route>(contract).map(
    ([key, { role, mode, summary }]) => `| \`${key}\`${mode ? ` (${mode})` : ''} | ${role} | ${summary}. |`,
  );
  return ['| Route | Role | Purpose |', '|---|---|---|', ...rows].join('\n');
}
