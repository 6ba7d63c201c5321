import { chmodSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { family } from '../../appliers/fedora/family.ts';
import { restoreLabel } from '../../appliers/selinux.ts';
import { withPrefix } from '../../appliers/service-prefix.ts';
import { systemd } from '../../appliers/systemd/manager.ts';
import { scratch } from '../support/folder.ts';

describe('under SELinux', () => {
  const on = { 'sys/fs/selinux/enforce': '0' };

  it("Fedora's services start through a program that the policy leaves unconfined", () => {
    const run = { description: 'x', command: ['/var/lib/mesh/run', 'a b'], stop: ['/var/lib/mesh/stop'] };
    const commands = (files) =>
      withPrefix(systemd, family.servicePrefix(scratch(files)))
        .render('x', run)
        .at(-1)
        .text.match(/^Exec.*/gm);
    expect(commands({})).to.eql(['ExecStart=/var/lib/mesh/run "a b"', 'ExecStop=/var/lib/mesh/stop']);
    expect(commands(on)).to.eql([
      'ExecStart=/usr/bin/env /var/lib/mesh/run "a b"',
      'ExecStop=/usr/bin/env /var/lib/mesh/stop',
    ]);
  });

  it("the policy's label is asked for on the machine's files, and not on those that containers mount", async () => {
    const bin = scratch({ restorecon: '#!/bin/sh\necho "$*" >>"$0.log"\n' });
    chmodSync(`${bin}/restorecon`, 0o755);
    const [root, without, { PATH }] = [scratch(on), scratch(), process.env];
    process.env.PATH = `${bin}:${PATH}`;
    try {
      await restoreLabel(without, `${without}/etc/hosts`);
      for (const path of ['/etc/resolv.conf', '/var/lib/mesh/config/a']) await restoreLabel(root, root + path);
    } finally {
      process.env.PATH = PATH;
    }
    expect(readFileSync(`${bin}/restorecon.log`, 'utf8')).to.equal(`-i ${root}/etc/resolv.conf\n`);
  });
});
