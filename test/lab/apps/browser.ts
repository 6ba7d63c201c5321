import { randomUUID } from 'node:crypto';
import type { Place } from '../place.ts';

export interface Page {
  status: number;
  /** Where the redirects ended. */
  url: string;
  body: string;
}

export interface BrowserOptions {
  /** How many seconds a request may take. */
  patience?: number;
  /** Further options for curl. */
  curl?: string[];
}

/** A user's browser at one site: curl with its cookies, and with the names and trusted roots of the place. */
export class Browser {
  private readonly jar = `/tmp/cookies-${randomUUID()}`;

  constructor(
    private readonly place: Place,
    readonly site: string,
    private readonly options: BrowserOptions = {},
  ) {}

  /** Follows redirects, and throws unless it ends on a success. */
  async open(path: string, ...more: string[]): Promise<Page> {
    const { patience = 90, curl = [] } = this.options;
    const kept = ['--cookie', this.jar, '--cookie-jar', this.jar, '--max-time', String(patience)];
    const argv = ['curl', '-sSL', '--proto', '=https', '-w', '\n%{http_code} %{url_effective}', ...kept, ...curl];
    const { stdout, stderr, failed } = await this.place.run([...argv, ...more, this.site + path], { reject: false });
    if (failed) throw new Error(`${this.site}${path}: ${stderr}`);
    const end = stdout.lastIndexOf('\n');
    const [status, url] = stdout.slice(end + 1).split(' ');
    const page = { status: Number(status), url: url!, body: stdout.slice(0, end) };
    if (page.status < 300) return page;
    throw new Error(`${page.url}: status ${page.status}: ${textOf(page).slice(0, 400)}`);
  }

  submit(path: string, form: Record<string, string>, ...more: string[]): Promise<Page> {
    return this.open(path, '--data-raw', String(new URLSearchParams(form)), ...more);
  }
}

/** The value of a form's field. */
export function field(page: Page, name: string): string {
  const value = new RegExp(`name="${name}" value="([^"]*)"`).exec(page.body)?.[1];
  if (value === undefined) throw new Error(`${page.url} has no field ${name}: ${textOf(page).slice(0, 400)}`);
  return value;
}

export function mustHave(page: Page, text: string): void {
  if (!page.body.includes(text)) throw new Error(`${page.url} lacks "${text}": ${textOf(page).slice(0, 400)}`);
}

function textOf({ body }: Page): string {
  return body
    .replace(/<(script|style)[^]*?<\/\1>|<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
}
