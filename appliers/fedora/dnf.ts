// Fedora has dnf5 and RHEL has dnf 4. Every command here means the same to both.
import { pathOf } from '../installed.ts';
import { type PackageManager, strict, toTheEnd } from '../packages/manager.ts';
import { isLocked } from '../packages/open-files.ts';
import { disableUnits } from '../packages/stock-units.ts';
import { run } from '../program.ts';
import { resultOf, Setback } from '../setback.ts';
import { MORE_REPOSITORIES } from './obstacles.ts';
import { planOf } from './transaction.ts';

const reasons = {
  Locked: /already locked by|Failed to obtain (rpm|the) transaction lock|can't create transaction lock/,
  NotFound: /No match for argument|Unable to find a match|no enabled repositories/,
  DownloadFailed:
    /Failed to download|Error downloading packages|Error opening .*\.rpm|Some packages have invalid cache/,
};
const must = strict(reasons);

/** Told to answer no, dnf exits with 1 after it has printed what it would do. */
const mustPlan = strict(reasons, async (argv, options) => {
  const ran = await run(argv, options);
  return /^Operation aborted/m.test(ran.stderr) ? { ...ran, code: 0 } : ran;
});

/** From 5.4, dnf5 waits for this lock without end, whatever `exit_on_lock` says. */
const DNF5_LOCK = '/var/lib/dnf/system-repo.lock';

/** So that an install does what its plan said, and not what a newer index would. */
const SAME_INDEX = '--setopt=*.metadata_expire=-1';

/** Fedora's packages start no service, but a preset can enable one. */
export const dnf: PackageManager = {
  // A name that ends in .rpm would be taken for a file. None starts with a hyphen, for dnf5 long knew no `--`.
  names: /^[a-zA-Z0-9][\w.+-]{0,200}(?<!\.rpm)$/,
  upgrade: 'dnf upgrade',

  async installed(names) {
    const listed = await must(['rpm', '--query', '--all', '--queryformat=%{NAME} %{VERSION}-%{RELEASE}\\n']);
    const versions = new Map(linesOf(listed).map((line) => line.split(' ') as [string, string]));
    const providers = new Map<string, string>();
    for (const name of names.filter((one) => !versions.has(one))) {
      const { code, stdout } = await run(['rpm', '--query', '--queryformat=%{NAME}\\n', '--whatprovides', name]);
      if (code === 0) providers.set(name, linesOf(stdout)[0]!);
    }
    return { versions, providers };
  },

  // rpm enters a package as installed before its script has run, and keeps no note of a run that was cut short.
  async recover(_interrupted, unfinished) {
    // When rpm's lock is held, dnf5 says only that the transaction failed.
    for (const lock of [DNF5_LOCK, await must(['rpm', '--eval=%{_rpmlock_path}'])]) {
      if (await isLocked(lock)) throw new Setback({ state: 'applying', reason: 'Locked', message: `${lock} is held` });
    }
    const doubtful = await thoseInstalled(unfinished);
    if (doubtful.length === 0) return;
    await must(...toTheEnd(command('--assumeyes', 'reinstall', ...doubtful)))
      // One that the repository no longer has does not keep the others from being installed.
      .catch((error: unknown) => {
        if (resultOf(error).reason === 'Locked') throw error;
      });
  },

  async refresh() {
    await must(command('--refresh', 'makecache'));
  },

  async plan(names) {
    const output = await mustPlan(command('--assumeno', 'install', ...names)).catch((error: unknown) => {
      const { reason, ...rest } = resultOf(error);
      if (reason !== 'NotFound') throw error;
      const fix = `Check its name for this OS: each may have its own. ${MORE_REPOSITORIES}`;
      throw new Setback({ ...rest, reason, message: `no enabled repository has ${names.join(' or ')}`, fix });
    });
    return planOf(output);
  },

  async install(names) {
    await must(...toTheEnd(command('--assumeyes', SAME_INDEX, 'install', ...names)));
  },

  async disableServices(packages) {
    const there = await thoseInstalled(packages);
    if (there.length > 0) await disableUnits(linesOf(await must(['rpm', '--query', '--list', ...there])));
  },

  // `dnf remove` takes along whatever depends on a package. rpm refuses instead, and does so under its lock.
  async remove({ names, brought }) {
    const query = command('--quiet', '--disablerepo=*', 'repoquery', '--userinstalled', '--queryformat=%{name}\\n');
    const asked = linesOf(await must(query));
    // A dependency that somebody has since asked for by name is theirs.
    const ours = await thoseInstalled(brought.filter((name) => names.includes(name) || !asked.includes(name)));
    const spare = await unneeded(ours);
    if (spare.length > 0) await must(...toTheEnd(['rpm', '--erase', ...spare]));
  },
};

function command(...args: string[]): string[] {
  const settings = ['install_weak_deps=False', 'strict=True', 'exit_on_lock=True'].map((each) => `--setopt=${each}`);
  return [pathOf('dnf') ? 'dnf' : 'dnf5', ...settings, ...args];
}

async function thoseInstalled(names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const { versions } = await dnf.installed([]);
  return names.filter((name) => versions.has(name));
}

/** Those of the packages that can go without breaking any that stays. */
async function unneeded(packages: string[]): Promise<string[]> {
  const canGo = async (set: string[]): Promise<boolean> => (await run(['rpm', '--erase', '--test', ...set])).code === 0;
  if (packages.length === 0 || (await canGo(packages))) return packages;
  const spare: string[] = [];
  for (let before = -1; spare.length > before;) {
    before = spare.length;
    for (const name of packages) if (!spare.includes(name) && (await canGo([...spare, name]))) spare.push(name);
  }
  return spare;
}

function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}
