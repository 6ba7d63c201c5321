import { codeOf, Failure, isFailure, messageOf } from '../../../resources/failure.ts';

/** The body of every answer that is no success, and the last line of a stream that fails. */
export interface ErrorBody {
  error: { message: string; fix?: string; code?: string; exitCode: 1 | 2 };
}

export function failure(code: string, message: string, fix?: string, exitCode: 1 | 2 = 2): Failure {
  return Object.assign(new Failure(message, fix, exitCode), { code });
}

export function errorBodyOf(error: unknown): ErrorBody {
  const { fix, exitCode } = isFailure(error) ? error : { fix: undefined, exitCode: 2 as const };
  const code = codeOf(error);
  return { error: { message: messageOf(error), fix, code: typeof code === 'string' ? code : undefined, exitCode } };
}

export function failureOf({ error: { message, fix, code, exitCode } }: ErrorBody): Failure {
  return code === undefined ? new Failure(message, fix, exitCode) : failure(code, message, fix, exitCode);
}

export function isErrorBody(body: unknown): body is ErrorBody {
  const error = (body as Partial<ErrorBody> | null)?.error;
  return typeof error?.message === 'string' && typeof error.exitCode === 'number';
}
