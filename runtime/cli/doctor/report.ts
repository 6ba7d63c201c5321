import type { CheckResult } from '../../protocol/api/routes/health.ts';

const MARKS = { ok: 'ok  ', failed: 'FAIL', skipped: '-   ' };

export function renderResults(results: CheckResult[]): string {
  const lines = results.flatMap(({ node, check, status, layer, message, fix }, index) => [
    ...(node === results[index - 1]?.node ? [] : [node]),
    `  ${MARKS[status]}  ${check.padEnd(9)}  ${layer ? `[${layer}] ` : ''}${printable(message)}`,
    ...(fix ? [`${' '.repeat(19)}${printable(fix)}`] : []),
  ]);
  const failed = results.filter(({ status }) => status === 'failed');
  const layers = [...new Set(failed.map(({ layer }) => layer))].join(', ');
  const summary = failed.length > 0 ? `${failed.length} failed. At fault: ${layers}.` : 'Nothing is at fault.';
  return results.length > 0 ? `${[...lines, '', summary].join('\n')}\n` : 'This mesh has no nodes.\n';
}

/** Part of it is a node's own words. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}
