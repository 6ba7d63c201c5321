import * as z from 'zod';
import { checkArgv } from './argv.ts';
import { fields, matching, refuse, whole } from './fields.ts';
import { duration } from './quantities.ts';
import { port } from './words.ts';

const check = fields({
  http: matching('a URL path', 'Start it with /, as in /healthz.', /^\/[!-~]*$/)
    .optional()
    .describe('A path that answers with a status below 400 once it is healthy. Needs `port`.'),
  tcp: z
    .union([z.literal(true), port])
    .optional()
    .describe('A port that accepts connections once it is healthy, or true to check `port`.'),
  command: checkArgv
    .optional()
    .describe(
      'A command in the container that exits 0 once it is healthy. A string runs in /bin/sh, and a list may ' +
        'start with CMD or CMD-SHELL.',
    ),
  port: port.optional().describe("The container's port for an http or tcp check."),
  interval: duration.optional().describe('The time between checks. Default: 10s.'),
  timeout: duration.optional().describe('How long one check may take. Default: 5s.'),
  retries: whole('a number of checks', 1, 1000)
    .optional()
    .describe('How many failures in a row make it unhealthy. Default: 3.'),
  startPeriod: duration
    .optional()
    .describe('How long after a start failures do not count. Default: 30s, or 0 if `interval` is set.'),
}).transform(({ tcp, ...check }, context): typeof check & { tcp?: number } => {
  const ways = [check.http, tcp, check.command].filter((way) => way !== undefined).length;
  // Times alone are for the image's own check.
  if (ways > 1 || (ways === 0 && (check.port || Object.keys(check).length === 0))) {
    refuse(
      context,
      [],
      'needs exactly one of `http`, `tcp` and `command`',
      'Write, say, {http: /healthz, port: 3000}.',
    );
  } else if ((check.http || tcp === true) && !check.port) {
    refuse(context, [], 'does not say which port to check', "Add `port`, with the container's own port.");
  } else if (typeof tcp === 'number' && check.port && check.port !== tcp) {
    refuse(context, ['port'], 'differs from the port in `tcp`', 'Remove one of them.');
  }
  const checked = tcp === true ? check.port : tcp;
  return checked ? { ...check, tcp: checked, port: checked } : check;
});
export type HealthSpec = z.output<typeof check>;

export const health = z.union([z.literal('none'), check]);
