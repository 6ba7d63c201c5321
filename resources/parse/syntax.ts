import { type Document, visit, type YAMLError } from 'yaml';

export interface Mistake {
  offset: number;
  message: string;
  fix: string;
}

const QUOTE_IT = 'Put the whole value in "straight quotes".';

/** What people's editors and merges leave behind. The parser stumbles on it somewhere else, so look for it first. */
const TELLTALES: [RegExp, string, string][] = [
  [
    /^(<(?=<{6} )|>(?=>{6} ))/m,
    'a merge conflict is not resolved',
    'Keep one side, and remove the <<<<<<<, ======= and >>>>>>> lines.',
  ],
  [/^`(?=``)/m, 'this is a Markdown code fence', 'Remove the lines with ```.'],
  [/^[ \t]*\/(?=[/*] )/m, 'this is a // or /* comment', 'Start a comment with #, or remove it.'],
  [
    /(^ *|:)[\u00a0\u2000-\u200b\u3000]/m,
    'this is a non-breaking or typographic space',
    'Replace it with a plain space.',
  ],
];

export const SMART_QUOTES = {
  message: 'these are smart quotes, which would become part of the value',
  fix: 'Replace them with "straight quotes", or put straight quotes around them to keep them.',
};

/** Puts a syntax error in the words of someone who edits the file. */
export function explainSyntax(error: YAMLError, document: Document.Parsed, text: string): Mistake {
  const telltale = findTelltale(text);
  if (telltale) return telltale;
  const offset = openQuote(error, document) ?? error.pos[0];
  const line = /^.*/.exec(text.slice(text.lastIndexOf('\n', offset - 1) + 1))![0];
  const tab = /^ *\t/m.exec(text);
  if (error.code === 'TAB_AS_INDENT' || (tab && !/^[\s-]*[{[]/.test(text))) {
    const at = error.code === 'TAB_AS_INDENT' ? offset : tab!.index + tab![0].length - 1;
    return {
      offset: at,
      message: 'this line is indented with a tab',
      fix: 'YAML indents with spaces only: replace it.',
    };
  }
  if (/[“”„‘’]/.test(line)) return { offset, ...SMART_QUOTES };
  const message = `not valid YAML: ${error.message.charAt(0).toLowerCase()}${error.message.slice(1, 200)}`;
  return { offset, message, fix: fixFor(error, line) };
}

export function findTelltale(text: string): Mistake | undefined {
  for (const [pattern, message, fix] of TELLTALES) {
    const found = pattern.exec(text);
    if (found) return { offset: found.index + found[0].length - 1, message, fix };
  }
  return undefined;
}

/** The parser misses a closing quote only where it gives up, often many lines on. */
function openQuote({ code, pos }: YAMLError, document: Document.Parsed): number | undefined {
  let opening: number | undefined;
  if (code !== 'MISSING_CHAR') return undefined;
  visit(document, {
    Scalar(_key, { type, range }) {
      if (type?.startsWith('QUOTE') && range?.[1] === pos[0]) opening = range[0];
    },
  });
  return opening;
}

function fixFor({ code, message }: YAMLError, line: string): string {
  if (/\{[{%]/.test(line)) return `A template that starts a value needs quotes. ${QUOTE_IT}`;
  if (code === 'BAD_DQ_ESCAPE') return "Double the backslash, or use 'single quotes'.";
  if (code === 'BAD_SCALAR_START') return QUOTE_IT;
  if (/closing|end with/.test(message)) return 'Close the quote or bracket. If the file was cut short, save it again.';
  if (code === 'BLOCK_AS_IMPLICIT_KEY')
    return `Line this key up with its neighbours. If the value holds ": ", quote it.`;
  if (/^\s*[\w.-]+(:\S|=)/.test(line)) return 'Write it as `key: value`, with a space after the colon.';
  return 'Check the indentation and the colons on this line and the one above.';
}
