// Guesses at what is secret. A wrong yes costs a Secret too many, a wrong no leaves a password in git.

const SECRET_NAME =
  /PASS(WORD|WD|PHRASE)|SECRET|TOKEN|CREDENTIAL|(API|AUTH|ACCESS|PRIVATE|MASTER)KEY|(^|_)((DB)?PASS|PW|KEYS?|SALT|PSK)(_|$)|_PWD$/;
const ABOUT_A_SECRET =
  /(^|_)PUBLIC_KEY|_(FILE|PATH|DIR|URL|ID|NAME|USER|USERNAME|TYPE|METHOD|ALGORITHM|LENGTH|SIZE|TTL|TIMEOUT|LIFETIME|EXPIR\w+)$/;

/** Splits a URL around its password. */
export const URL_PASSWORD = /^(.*?:\/\/[^\s:/@]*:)([^\s/]+)(@.*)$/s;

export function looksSecret(name: string, value: string): boolean {
  const plain = name.toUpperCase().replace(/[.-]/g, '_');
  if (/^(true|false|yes|no|on|off|0|1|\/run\/secrets\/.*|)$/i.test(value)) return false;
  return holdsSecret(value) || (SECRET_NAME.test(plain) && !ABOUT_A_SECRET.test(plain));
}

/** Whether a value, a command or a file spells one out. */
export function holdsSecret(text: string): boolean {
  const assigned = /(password|passwd|pwd|secret|token|api[_-]?key)["']? ?[=:] ?["']?(?!true|false)[^\s$"'/{;&]/i;
  const option = /--(requirepass|masterauth|password|token|secret|api-key) +["']?[^\s$"'/-]/;
  return (
    /:\/\/[^\s:/@]{0,200}:[^\s/$@]{1,200}@|PRIVATE KEY-----/.test(text) || assigned.test(text) || option.test(text)
  );
}
