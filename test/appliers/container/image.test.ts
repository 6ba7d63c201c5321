import { mkdirSync, symlinkSync } from 'node:fs';
import { expect } from 'chai';
import { checkOf } from '../../../appliers/container/checks.ts';
import { below } from '../../../appliers/container/data/image-files.ts';
import { digestIn, imageOf } from '../../../appliers/container/image.ts';
import { scratch } from '../../support/folder.ts';

describe('an image', () => {
  it('has the digest that it was pulled by, in the repository that is named', () => {
    const RepoDigests = [
      'docker.io/library/app@sha256:arm',
      'docker.io/library/app@sha256:list',
      'host:5000/app@sha256:other',
    ];
    const image = imageOf({ Id: 'ab', Digest: 'sha256:list', RepoDigests });
    expect(['app:1', 'host:5000/app', 'me/app'].map((name) => digestIn(image, name))).to.eql([
      'sha256:list',
      'sha256:other',
      undefined,
    ]);
  });

  it("has its check run beside a routed port's, with the module's times, and with patience on data", () => {
    const image = imageOf({
      Id: 'ab',
      Config: { Healthcheck: { Test: ['CMD-SHELL', 'ask'], Interval: 2e9, StartPeriod: 5e9 } },
    });
    const routed = { health: { tcp: 80 }, imageHealth: {} };
    expect(checkOf(routed, image, false)).to.deep.include({
      command: ['/bin/sh', '-c', 'ask'],
      listens: [80],
      interval: 2000,
      startPeriod: 5000,
    });
    expect(checkOf(routed, image, true).startPeriod).to.equal(900_000);
    expect(checkOf({ imageHealth: { startPeriod: 7 } }, image, true).startPeriod).to.equal(7);
    expect(checkOf({ health: { http: '/', port: 80 } }, image, true)).to.eql({
      http: '/',
      port: 80,
      startPeriod: 900_000,
    });
    expect(checkOf({}, image, true)).to.equal(undefined);
  });

  it('has no link that leads out of it', () => {
    const root = scratch();
    mkdirSync(`${root}/srv`);
    symlinkSync('/etc', `${root}/srv/absolute`);
    symlinkSync('../../../../etc', `${root}/srv/relative`);
    expect(['/srv/absolute/passwd', '/srv/relative/passwd'].map((path) => below(root, path))).to.eql([
      `${root}/etc/passwd`,
      `${root}/etc/passwd`,
    ]);
  });
});
