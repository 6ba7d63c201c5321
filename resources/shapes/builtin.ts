// The content that a host ships itself, because it depends on the machine's programs and OS.

/**
 * The scripts, each with the arguments that it takes. A host's upgrade may change their text, so a shape that writes
 * one restarts nothing. What they take is part of a capability: a new script or argument needs a new number.
 */
export type ScriptName =
  /** `serve | answers [LINK_NAME FORMER_UPSTREAM] | resolves | route | unroute` */
  | 'resolver/serve'
  /** `standing | now | forget` */
  | 'resolver/check'
  /** `validate FILE | tell | untell | forgotten` */
  | 'resolver/docker'
  /** `ADDRESS` */
  | 'resolver/gate'
  /** `validate FILE | sync | probe | tend | alive | down | forget` */
  | 'overlay/overlay'
  /** `load | check | unload` */
  | 'filter/filter'
  /** `reach overlay|direct ADDRESS[/MTU]... | connect NETWORK HOST PORT | ping ADDRESS | forget` */
  | 'probe'
  /** `add FILE | has LINE | remove` */
  | 'trust'
  /** `up RUNTIME | down RUNTIME` */
  | 'shutdown';

/** Sends the machine's look-ups to 127.0.0.1, and to `fallbacks` while that is down, where its libc can do so. */
export interface ResolvConf {
  builtin: 'resolv.conf';
  fallbacks: string[];
  search: string[];
}

export type Builtin = { builtin: ScriptName } | ResolvConf;

export function isBuiltin(content: unknown): content is Builtin {
  return typeof content === 'object' && content !== null && 'builtin' in content;
}
