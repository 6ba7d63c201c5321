import { Failure } from '../../../resources/failure.ts';
import { serviceNames } from '../../../resources/paths.ts';
import { loadAgent } from '../../host/main.ts';
import type { Rescued } from '../../protocol/link/host-calls.ts';
import { terminalPrompter } from './prompter.ts';

/** A host in the foreground asks nothing. */
export async function runHost(options: { token?: string; root?: string }): Promise<void> {
  await (await loadAgent()).runHost(options, terminalPrompter(true));
}

export async function joinMesh(token: string, { yes }: { yes?: boolean }): Promise<void> {
  process.stdout.write(joinedLine(await (await loadAgent()).join(token, terminalPrompter(yes))));
}

export function joinedLine(node: string): string {
  return `Joined as ${node}. The host runs as the service ${serviceNames.host}.\n`;
}

export async function leaveHere(options: { root?: string }): Promise<void> {
  await (await loadAgent()).leaveHere(options);
  process.stdout.write('This machine has left its mesh. Its data was kept.\n');
}

export async function rescueHere({ root }: { root?: string }): Promise<void> {
  printRescued(await (await loadAgent()).rescueHere(root));
}

export function printRescued({ node, declared, cause, ready, shapes }: Rescued): void {
  if (!declared) {
    const message = `${node} has discarded its state, and is not linked: ${cause ?? 'it is dialling'}.`;
    throw new Failure(message, 'What runs there goes on running, and it gets its declaration as soon as it links.', 1);
  }
  process.stdout.write(`${node} has its declaration afresh: ${ready} of ${shapes} shapes are ready.\n`);
}
