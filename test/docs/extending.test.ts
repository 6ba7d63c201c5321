// Adds the kind of docs/extending.md to a copy of the source, as the page says to, and uses the program built from that.
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { execa } from 'execa';
import { eventually } from '../support/eventually.ts';
import { scratch, writeFiles } from '../support/folder.ts';
import { resource, startPlane } from '../support/plane.ts';
import { blocks, read, root } from './markdown.ts';

const page = read('docs/extending.md');
const COPIED = ['appliers', 'controllers', 'resources', 'runtime', 'test/support'];
const SETTINGS = ['.mocharc.json', 'esbuild.config.mjs', 'package.json', 'tsconfig.json'];

/** Each added line goes after the line above it. */
function patched(folder, diff) {
  const [header, ...lines] = diff.trimEnd().split('\n');
  const path = header.slice('--- '.length);
  let text = readFileSync(join(folder, path), 'utf8');
  lines.forEach((line, at) => {
    if (!line.startsWith('+')) return;
    const above = `${lines[at - 1].slice(1)}\n`;
    expect(text.split(above), `the line "${above}" of ${path}`).to.have.length(2);
    text = text.replace(above, `${above}${line.slice(1)}\n`);
  });
  return { [path]: text };
}

describe('the kind in docs/extending.md', function () {
  this.timeout(180_000);
  const [welcome] = blocks(page, 'yaml');
  const files = Object.fromEntries(blocks(page, 'ts').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code]));
  let source, plane, checks;
  const mesh = async (...args) => (await plane.cli(...args)).stdout;
  const motd = () => plane.root('ace', '/etc/motd');

  before(async function () {
    // Somebody has followed the page in this very tree.
    if (Object.keys(files).some((path) => existsSync(join(root, path)))) this.skip();
    source = scratch(files);
    for (const path of [...COPIED, ...SETTINGS]) cpSync(join(root, path), join(source, path), { recursive: true });
    symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'));
    writeFiles(source, patched(source, blocks(page, 'diff')[0]));
    const include = Object.keys(files).filter((path) => !path.startsWith('test/'));
    writeFiles(source, { 'example.json': JSON.stringify({ extends: './tsconfig.json', include }) });
    const run = execa({ cwd: source, preferLocal: true, reject: false, all: true });
    checks = { types: run`tsc -p example.json`, test: run`mocha test/controllers` };
    const built = await run`node esbuild.config.mjs`;
    expect(built.exitCode, built.all).to.equal(0);
    const store = { 'ace.yaml': resource('Node', 'ace'), 'welcome.yaml': welcome };
    plane = await startPlane(store, { program: join(source, 'dist/cli.cjs') });
  });
  after(() => Promise.all([plane?.close(), ...Object.values(checks ?? {})]));

  it('waits for its node, and is ready once the file is there', async () => {
    await eventually(async () => expect(await mesh('describe', 'banner', 'welcome')).to.match(/ace has not joined/));
    await plane.join('ace');
    await plane.ready('banner/welcome');
    expect(readFileSync(motd(), 'utf8')).to.equal('Welcome to ace\n');
  });

  it('shows in get and describe', async () => {
    const [command, ...shown] = blocks(page, 'console')[0].trimEnd().split('\n');
    expect(await mesh(...command.split(' ').slice(2))).to.equal(shown.join('\n'));
    const { status } = await plane.get('bn', 'welcome');
    expect(status.lines).to.equal(1);
    expect(status.conditions.map((it) => `${it.type} ${it.status}`)).to.deep.equal(['Ready True', 'Written True']);
    const described = await mesh('describe', 'banner', 'welcome');
    for (const part of [/^Banner welcome: Ready/, /Lines: +1/, /file:\/etc\/motd +ready/, /mesh describe node ace/])
      expect(described).to.match(part);
    expect(await mesh('describe', 'record', 'banner/welcome')).to.include('written by banners: shown');
  });

  it('shows in explain, schema, graph and completion', async () => {
    expect(await mesh('explain', 'banner.path')).to.include('The file that it is written to. Default: /etc/motd.');
    expect(JSON.parse(await mesh('schema', 'banner')).properties.spec.required).to.deep.equal(['node', 'text']);
    expect(await mesh('graph', 'banners')).to.include('waiting --> shown: joined');
    expect(await mesh('graph')).to.include('welcome');
    expect(await mesh('__complete', 'get', 'ban')).to.include('banner');
    expect(await mesh('__complete', 'describe', 'banner', '')).to.include('welcome');
  });

  it('shows in validate and diff', async () => {
    const copy = (text) => scratch({ 'ace.yaml': resource('Node', 'ace'), 'welcome.yaml': text });
    const invalid = await plane.cli('validate', copy(welcome.replace('node: ace', 'node: zed')), { reject: false });
    expect(invalid.stdout).to.match(/welcome\.yaml:5:\d+ welcome names the Node "zed", which is not in the store/);
    const diff = await plane.cli('diff', copy(welcome.replace('Welcome', 'Goodbye')), { reject: false });
    expect(diff.stdout).to.include('banner/welcome').and.to.include('+Goodbye to ace');
  });

  it('is not ready while it names a node that is not there, and leaves the one that it was on', async () => {
    plane.save({ 'welcome.yaml': welcome.replace('node: ace', 'node: zed') });
    await eventually(() => expect(existsSync(motd())).to.equal(false));
    expect(await mesh('describe', 'banner', 'welcome')).to.include('names the Node "zed"');
    plane.save({ 'welcome.yaml': welcome });
    await plane.ready('banner/welcome');
  });

  it('is removed from the node when its file is deleted', async () => {
    plane.save({ 'welcome.yaml': null });
    await mesh('wait', '--all');
    expect(existsSync(motd())).to.equal(false);
    expect((await plane.get('banners')).items).to.deep.equal([]);
    expect(readdirSync(join(plane.state, 'records/banner'))).to.deep.equal([]);
  });

  it('compiles, and passes its own test', async () => {
    for (const { exitCode, all } of await Promise.all(Object.values(checks))) expect(exitCode, all).to.equal(0);
    expect((await checks.test).all).to.include('1 passing');
  });
});
