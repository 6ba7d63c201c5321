import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import type { Model } from './compose/model.ts';
import { type Comparison, openOracle, type Oracle } from './compose/oracle.ts';
import { openLab } from './lab.ts';

const fixtures = join(import.meta.dirname, '../../fixtures/compose');

describe('imported projects, beside the same under Docker Compose', () => {
  let lab, oracle: Oracle, found: Comparison;

  before(async function () {
    this.timeout(600_000);
    lab = await openLab('compose');
    oracle = await openOracle(lab);
    const models: Model[] = [];
    for (const name of ['gate', 'blog', 'shop']) {
      cpSync(join(fixtures, name), join(oracle.reference.root, 'srv', name), { recursive: true });
      models.push(await oracle.read(`/srv/${name}`));
    }
    found = await oracle.compare(models);
    expect([...found.failures.values()].join('\n')).to.equal('');
  });

  after(() => lab?.close());

  it('finds under Compose what the files ask for', () => {
    expect(Object.fromEntries(found.facts)).to.include({
      'shop/web env GREETING': 'GREETING=hello there, world',
      'shop/web published 8080': 'shop/web',
      'shop/web published 8081': '',
      'shop/web resolves ledger': 'shop/db',
      'shop/web reaches shop/db': 'shop/db',
      'shop/web reaches gate/db': '',
      'shop/web starts after setup': 'true',
      'shop/web after a change, changed': 'true',
      'shop/setup state': 'ended with 0',
      'shop/mirror writes /mirror': 'no',
      'blog/blog resolves front-door': 'gate/gate',
      'blog/blog reaches outside': 'outside',
      'gate/gate has 172.30.7.3': 'true',
      'blog/db reaches outside': '',
      'blog/fetcher reaches blog/vpn': 'blog/vpn',
    });
    expect(found.facts.get('shop/mirror after a change, content /mirror')).to.match(/by-web.*index\.html/);
    expect(found.facts.get('shop/db after a change, content /undeclared')).to.match(/by-db.*from-image/);
  });

  it('differs in nothing that the import does not tell', () => {
    expect(found.differences.filter(({ note }) => !note)).to.deep.equal([]);
  });

  it('differs only where it has to', () => {
    const owners = ['shop/web owner /pages', 'shop/mirror owner /mirror', 'shop/mirror owner /blank'];
    expect(
      found.differences
        .map(({ fact }) => fact)
        .filter((it) => !/after a change, (owner|content \/undeclared)/.test(it)),
    ).to.have.members([
      'blog/blog label traefik.docker.network',
      'blog/fetcher resolves fetcher',
      'blog/vpn resolves fetcher',
      'shop/web writes /etc/web.conf',
      'shop/web writes /etc/sites',
      'shop/mirror writes /blank',
      'shop/archive content /undeclared',
      'shop/mirror content /undeclared',
      ...owners,
    ]);
  });
});
