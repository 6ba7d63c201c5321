import type { ServiceRun } from '../../resources/shapes/shape.ts';
import type { Ran } from '../program.ts';

export interface LogOptions {
  follow?: boolean;
  tail?: number;
}

export interface ServiceStatus {
  state: 'NotInstalled' | 'Masked' | 'Stopped' | 'Changing' | 'Running' | 'Crashed';
  /** It starts at boot, or has no say in that. */
  enabled: boolean;
  /** In the service manager's own words. */
  detail: string;
  /** Differs from one start to the next. */
  run: string;
  /** How often the service manager has started it again by itself. */
  restarts: number;
  canReload: boolean;
  /** It has crashed, and the service manager will start it again: ever later, or at one pace. */
  respawn?: 'slowing' | 'steady';
  /** The service manager holds an older definition than the one on disk. */
  outdated?: boolean;
}

export interface ServiceFile {
  path: string;
  /** Without it, the file must not be there. */
  text?: string;
  mode: number;
  owner?: string;
}

export type Verb = 'start' | 'stop' | 'restart' | 'reload' | 'enable' | 'disable';

/** A service manager, in its own terms. */
export interface ServiceManager {
  name: 'systemd' | 'openrc';
  /** Whether it runs this machine. */
  booted(): boolean;
  /** The file that defines a service of ours. */
  definitionOf(name: string): string;
  /** All that a service of ours may have on disk. */
  filesOf(name: string): string[];
  /** The definition comes last. */
  render(name: string, run: ServiceRun): ServiceFile[];
  /** Makes it read its definitions again. */
  reread(): Promise<void>;
  status(names: string[]): Promise<Map<string, ServiceStatus>>;
  act(verb: Verb, name: string, status: ServiceStatus): Promise<Ran>;
  /** Drops what is left of a service of ours whose files have gone. */
  forget(name: string): Promise<void>;
  unmask(name: string): string;
  lastLog(name: string): Promise<string>;
  logCommand(name: string, options: LogOptions): string[];
  /** Calls `changed` with the name of any service that may have changed. Gives a way to stop. */
  watch(changed: (name: string) => void): () => void;
  /** The service that a process belongs to. */
  serviceOf(pid: number): Promise<string | undefined>;
}
