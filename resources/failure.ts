/** Something that the user can act on. It is shown as its cause and its way out, never as a stack trace. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly fix: string | undefined;
  /** 1 is "no" (invalid, not ready, differs, not found); 2 is wrong usage or a failure to run. */
  readonly exitCode: 1 | 2;

  constructor(message: string, fix?: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.fix = fix;
    this.exitCode = exitCode;
  }
}

/** By name, because each bundle has its own copy of the class. */
export function isFailure(error: unknown): error is Failure {
  return error instanceof Error && error.name === 'Failure';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}
