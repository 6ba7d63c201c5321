import { expect } from 'chai';
import { complete } from '../../../runtime/cli/completion.ts';
import { createProgram } from '../../../runtime/cli/program.ts';

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (more) => (text += more) }).outputHelp();
  return text;
}

const withAllBelow = (command) => [command, ...command.commands.flatMap(withAllBelow)];

describe('the command line', () => {
  it('has examples in every --help', () => {
    for (const command of withAllBelow(createProgram()))
      expect(helpOf(command), command.name()).to.match(/\nExamples:\n.*mesh /);
  });

  it('lists every command under a heading of its own', () => {
    expect(helpOf(createProgram()))
      .to.match(/Start a mesh:\n +init/)
      .and.not.match(/^(More|Commands):/m);
  });

  it('says what takes the place of a command of kubectl or Compose, or which was meant', () => {
    const fixes = { restart: 'suspend: true', apply: 'Save the file', descibe: '"describe"', bogus: '--help' };
    for (const [word, fix] of Object.entries(fixes))
      expect(() => createProgram().parse([word, '-f', '.'], { from: 'user' }))
        .to.throw(`There is no command "${word}"`)
        .with.property('fix')
        .that.includes(fix);
  });

  it('takes the older names of flags, and shows only the new ones', () => {
    const named = (name) => createProgram().commands.find((each) => each.name() === name)!;
    const parsed = (name, ...words) =>
      named(name)
        .action(() => undefined)
        .parse(words, { from: 'user' })
        .opts();
    expect(parsed('init', '--raise', '--packed')).to.include({ install: true, singleProcess: true });
    expect(parsed('init', '--install', '--single-process')).to.include({ install: true, singleProcess: true });
    expect(parsed('up', '--packed')).to.include({ singleProcess: true });
    expect(parsed('up')).not.to.have.property('singleProcess');
    expect(named('init').helpInformation())
      .to.include('--single-process')
      .and.not.match(/--raise|--packed/);
  });

  it('completes commands, options, their choices, kinds and files', async () => {
    const offered = (line) => complete(createProgram(), line.split(' '));
    expect(await offered('des')).to.eql(['describe']);
    expect(await offered('token ')).to.include('create');
    expect(await offered('wait --sk')).to.eql(['--skip-disconnected']);
    expect(await offered('get nodes -o ')).to.eql(['wide', 'json', 'yaml', 'name']);
    expect(await offered('get nodes --output=y')).to.eql(['--output=yaml']);
    expect(await offered('completion z')).to.eql(['zsh']);
    expect(await offered('get -o json ass')).to.eql(['assignment']);
    expect(await offered('get --store ')).to.eql([':files']);
    expect(await offered('get --state /nowhere node ')).to.eql([]);
  });
});
