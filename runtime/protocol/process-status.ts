/** A line of `mesh ps`. */
export interface ProcessStatus {
  name: string;
  /** Null between one run and the next. */
  pid: number | null;
  state: 'starting' | 'running' | 'hung' | 'backoff' | 'stopping' | 'stopped' | 'failed';
  restarts: number;
  /** When this run began. */
  since?: number;
  /** How the run before it ended. */
  lastExit?: string;
  /** Why it cannot save its records, or cannot start. */
  error?: string;
}
