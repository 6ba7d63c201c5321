// The real apps of fixtures/apps/, and what a user does with each.
import { eventually } from '../../support/eventually.ts';
import type { ImageName } from '../images.ts';
import { type Browser, field, mustHave } from './browser.ts';

export interface App {
  /** Its folder in fixtures/apps/, its assignment, and the label of its route. */
  name: string;
  images: ImageName[];
  /** The container and port that its route leads to. */
  web: { container: string; port: number };
  /** By container, the later releases that its images' archives have too. */
  upgrades: Record<string, string>;
  /** What a new installation asks of its first visitor. */
  setUp(browser: Browser): Promise<void>;
  signIn(browser: Browser): Promise<void>;
  /** Stores something called `word`, of a-z, 0-9 and hyphens, in each place where the app keeps things. */
  store(browser: Browser, word: string): Promise<void>;
  /** Throws unless all of that is there. */
  find(browser: Browser, word: string): Promise<void>;
}

const [owner, password, email] = ['owner', 'a-long-lab-password', 'owner@example.org'];

/** A category, in PostgreSQL. */
export const miniflux: App = {
  name: 'miniflux',
  images: ['miniflux', 'postgres'],
  web: { container: 'miniflux', port: 8080 },
  upgrades: { miniflux: 'miniflux/miniflux:2.2-next' },
  async setUp(browser) {
    mustHave(await browser.open('/'), 'Miniflux');
  },
  async signIn(browser) {
    const csrf = field(await browser.open('/'), 'csrf');
    mustHave(await browser.submit('/login', { csrf, username: owner, password }), '/logout');
  },
  async store(browser, word) {
    const csrf = field(await browser.open('/category/create'), 'csrf');
    mustHave(await browser.submit('/category/save', { csrf, title: word }), word);
  },
  async find(browser, word) {
    mustHave(await browser.open('/categories'), word);
  },
};

/** An upload: a row in MariaDB, and a file that PHP writes and nginx serves. */
export const wordpress: App = {
  name: 'wordpress',
  images: ['wordpress', 'mariadb', 'nginx'],
  web: { container: 'web', port: 80 },
  upgrades: { wordpress: 'wordpress:6-fpm-next', db: 'mariadb:11-next' },
  async setUp(browser) {
    const account = { user_name: owner, admin_password: password, admin_password2: password, admin_email: email };
    mustHave(await browser.submit('/wp-admin/install.php?step=2', { weblog_title: 'Lab', ...account }), 'Success!');
  },
  async signIn(browser) {
    await browser.open('/wp-login.php');
    const form = { log: owner, pwd: password, redirect_to: `${browser.site}/wp-admin/profile.php` };
    mustHave(await browser.submit('/wp-login.php', form), 'action=logout');
  },
  async store(browser, word) {
    const { body: nonce } = await browser.open('/wp-admin/admin-ajax.php?action=rest-nonce');
    const file = ['--form', `file=the text of ${word};filename=${word}.txt;type=text/plain`];
    mustHave(await browser.open('/?rest_route=/wp/v2/media', '--header', `X-WP-Nonce: ${nonce}`, ...file), word);
  },
  async find(browser, word) {
    const found = await browser.open(`/?rest_route=/wp/v2/media&slug=${word}`);
    mustHave(found, word);
    const [{ source_url: url }] = JSON.parse(found.body);
    mustHave(await browser.open(new URL(url).pathname), `the text of ${word}`);
  },
};

/** A private repository: a row in SQLite, and a commit. */
export const gitea: App = {
  name: 'gitea',
  images: ['gitea'],
  web: { container: 'server', port: 3000 },
  upgrades: { server: 'gitea/gitea:1.25.5-rootless' },
  async setUp(browser) {
    const page = await browser.open('/');
    const offered = ['db_path', 'app_name', 'repo_root_path', 'run_user', 'domain', 'http_port', 'log_root_path'];
    await browser.submit('/', {
      ...Object.fromEntries(offered.map((name) => [name, field(page, name)])),
      ...{ db_type: 'sqlite3', app_url: `${browser.site}/`, offline_mode: 'on', password_algorithm: 'pbkdf2' },
      ...{ admin_name: owner, admin_passwd: password, admin_confirm_passwd: password, admin_email: email },
    });
    // The installer gives way to the app, which listens anew.
    await eventually(async () => mustHave(await browser.open('/api/v1/version'), '"version"'), {
      timeout: 120_000,
      interval: 500,
    });
    await browser.open('/user/settings');
  },
  async signIn(browser) {
    const _csrf = field(await browser.open('/user/login'), '_csrf');
    mustHave(await browser.submit('/user/login', { _csrf, user_name: owner, password }), '/user/logout');
  },
  async store(browser, word) {
    const page = await browser.open('/repo/create');
    await browser.submit('/repo/create', {
      ...{ _csrf: field(page, '_csrf'), uid: field(page, 'uid'), repo_name: word, private: 'on' },
      ...{ description: `the text of ${word}`, auto_init: 'on', readme: 'Default', default_branch: 'main' },
    });
  },
  async find(browser, word) {
    mustHave(await browser.open(`/${owner}/${word}/raw/branch/main/README.md`), `the text of ${word}`);
  },
};

export const apps = [miniflux, wordpress, gitea];
