// The one container that every tool runs. It answers with its variable, so that an answer shows which version gave it.
export const IMAGE = 'busybox:1';
/** With no `$`, which each tool would have to have escaped in a way of its own. */
export const COMMAND = ['sh', '-c', 'env | sed -n s/^GREETING=//p >/var/www/index.html && exec httpd -f -h /var/www'];

export interface Web {
  name: string;
  port: number;
  greeting: string;
}

export function webModule(more: object = {}): object {
  return {
    env: { GREETING: 'default' },
    containers: { app: { image: IMAGE, init: true, command: COMMAND, ...more } },
    endpoints: { http: { container: 'app', port: 80 } },
  };
}

export function webAssignment({ name, port, greeting }: Web, node: string, module = 'web'): string {
  const spec = { module, node, env: { GREETING: greeting }, endpoints: { http: { reach: 'public', port } } };
  return `---\n${JSON.stringify({ apiVersion: 'mesh/v1', kind: 'Assignment', metadata: { name }, spec })}\n`;
}
