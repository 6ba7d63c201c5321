import { readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { transition } from 'xstate';
import { getAdjacencyMap, getShortestPaths } from 'xstate/graph';
import { trialMachine } from '../../../appliers/queues/trial-machine.ts';

const events = [
  ...[true, false].flatMap((it) => [
    { type: 'declared', failedBefore: it },
    { type: 'diagnosed', cutOff: it },
  ]),
  ...['settled', 'overdue', 'passed', 'unfinished', 'failed', 'saved', 'retry'].map((type) => ({ type })),
];

/** Every step that the machine can be brought to take, with what the host does on it. */
const steps = Object.values(getAdjacencyMap(trialMachine, { events })).flatMap(({ state, transitions }) =>
  Object.values(transitions)
    .filter(({ event }) => state.status === 'active' && state.can(event))
    .map(({ event, state: next }) => ({
      from: state.value,
      to: next.value,
      label: ['failedBefore', 'cutOff'].reduce((text, it) => (event[it] ? `${text}, ${it}` : text), event.type),
      actions: transition(trialMachine, state, event)[1].map(({ type }) => type),
    })),
);
const states = Object.values(trialMachine.states);

describe("a trial's machine", () => {
  it('takes these steps and no other', () => {
    const lines = steps.map(({ from, label, to, actions }) => `${from} (${label}) ${[to, ...actions].join(' ')}`);
    expect(lines).to.have.members([
      'new (declared) applying markUnconfirmed startDeadline',
      'new (declared, failedBefore) undoing',
      'applying (settled) verifying verify',
      'applying (overdue) verifying verify',
      'verifying (passed) saving saveConfirmed',
      'verifying (unfinished) waiting',
      'verifying (failed) undoing',
      'waiting (settled) verifying verify',
      'waiting (overdue) verifying verify',
      'saving (saved) confirmed close',
      'undoing (settled) diagnosing diagnose',
      'diagnosing (diagnosed) reverted scheduleRetry',
      'diagnosing (diagnosed, cutOff) rejected',
      'reverted (retry) applying markUnconfirmed startDeadline',
    ]);
    expect(steps).to.have.length(states.flatMap(({ transitions }) => [...transitions.values()].flat()).length);
  });

  it('reaches every state, and wants the old version from a failure until the next try', () => {
    const reached = getShortestPaths(trialMachine, { events }).map(({ state }) => state);
    expect(reached.map(({ value }) => value)).to.have.members(states.map(({ key }) => key));
    const back = reached.filter((state) => state.hasTag('oldVersion')).map(({ value }) => value);
    expect(back).to.have.members(['undoing', 'diagnosing', 'reverted', 'rejected']);
  });

  it('is drawn in the docs as it is', () => {
    const path = new URL('../../../docs/internals/host.md', import.meta.url);
    const drawing = [
      '<!-- trial-machine -->',
      '```mermaid\nstateDiagram-v2\n  [*] --> new',
      ...steps.map(({ from, to, label }) => `  ${from} --> ${to}: ${label}`),
      '```\n\n| state | what the host does |\n|---|---|',
      ...states.flatMap(({ key, description }) => (description ? `| \`${key}\` | ${description} |` : [])),
      '<!-- /trial-machine -->',
    ].join('\n');
    const page = readFileSync(path, 'utf8');
    if (process.env.UPDATE_DOCS)
      writeFileSync(path, page.replace(/<!-- trial-machine -->[^]*<!-- \/trial-machine -->/, drawing));
    expect(readFileSync(path, 'utf8'), 'the page is stale: run `npm run docs`').to.contain(drawing);
  });
});
