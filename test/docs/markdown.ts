import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const root = join(import.meta.dirname, '../..');

/** The pages under docs/, by their path in the repository. */
export const manual = (readdirSync(join(root, 'docs'), { recursive: true }) as string[])
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

export const read = (page: string): string => readFileSync(join(root, page), 'utf8');

export function blocks(text: string, language: string): string[] {
  return [...text.matchAll(new RegExp(`^\`\`\`(?:${language})\\n([^]*?)^\`\`\``, 'gm'))].map(([, body]) => body!);
}

/** What stands between single backticks, also where that runs over a line's end. */
export function codeSpans(text: string): string[] {
  return [...prose(text).matchAll(/`([^`]+)`/g)].map(([, span]) => span!.replaceAll('\n', ' '));
}

export function linksIn(text: string): string[] {
  const outsideCode = prose(text).replace(/`[^`]+`/g, '');
  return [...outsideCode.matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link!);
}

export function leadsSomewhere(page: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(root, target)) && (anchor === undefined || anchorsIn(read(target)).includes(anchor));
}

/** As GitHub makes them from headings. One that repeats gets a number. */
function anchorsIn(text: string): string[] {
  const slugs = [...prose(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}

function prose(text: string): string {
  return text.replace(/^ *```[^]*?^ *```/gm, '');
}
