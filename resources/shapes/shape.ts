import type { Digest } from '../digest.ts';
import type { Builtin } from './builtin.ts';
import type { ContainerShape, TemporaryRun } from './container.ts';
import type { Probe } from './probe.ts';
import type { Content, Text } from './text.ts';

export const shapeTypes = ['file', 'directory', 'action', 'package', 'service', 'container'] as const;
export type ShapeType = (typeof shapeTypes)[number];
export type Shape = FileShape | DirectoryShape | ActionShape | PackageShape | ServiceShape | ContainerShape;

/** A shape as a host gets it. The control plane computes the digest, and a report counts only for that digest. */
export type Declared<S extends Shape = Shape> = S & { digest: Digest };

export interface ShapeBase {
  /** Its target, as made in `id.ts`. */
  id: string;
  /** Applied only once these are ready (at that digest, where one is given), and removed before them. */
  needs?: Need[];
  /** Order alone: if one of these is declared and has not been tried yet, this waits for that attempt. */
  after?: string[];
  /** Services or containers to restart, or actions to run again, when this changed the machine. */
  restarts?: string[];
  /** Services to reload when this changed the machine. */
  reloads?: string[];
  /** Removal only forgets it: data directories, a runtime's package. */
  keep?: true;
  /** A change to the shapes of a trial group is undone by the host unless it is confirmed. */
  trial?: Trial;
}

export interface Need {
  id: string;
  digest?: Digest;
}

export interface Trial {
  group: string;
  /** Must exit 0 before the deadline, as must a fresh connection to the link. Given on one shape of the group. */
  probe?: string[];
  /** Milliseconds from when the group's shapes have been tried. */
  timeout?: number;
}

export type FileShape = ShapeBase & {
  type: 'file';
  path: string;
  /** Octal. Default: 0644 for a whole or new file; a block or keys leave an existing file's as it is. */
  mode?: string;
  /** `user[:group]`, by name or number. */
  owner?: string;
  /** Must exit 0 before the file is replaced. An argument `{}` is the candidate's path. */
  validate?: string[];
  /** While any file with this tag would replace a different one that is not ours, all of them are `held`. */
  yields?: string;
} & (
    | {
        form: 'whole';
        content: Content | Builtin;
        /** The digest of a content that may stay in use. Where the file has that, replacing it restarts nothing. */
        equivalentTo?: Digest;
      }
    | { form: 'block'; marker: string; content: Content }
    /** Top-level keys of a JSON object. Its other keys are kept. */
    | { form: 'json'; keys: Record<string, unknown> }
    | { form: 'link'; target: string }
  );

export interface DirectoryShape extends ShapeBase {
  type: 'directory';
  path: string;
  mode?: string;
  owner?: string;
  /** Mode and owner are set when it is made, and are its user's from then on. */
  initial?: true;
  /** It is the operator's: it must be there, and is never made, changed or removed. */
  existing?: true;
  /** While it holds other data than this, or none, it is `held`, and nothing that uses that data is made or runs. */
  data?: DataIdentity;
}

export interface DataIdentity {
  copy: string;
  /** The directories that belong to it, inside it or elsewhere. */
  paths: string[];
  /** How it has been seen before. Without this, whatever is there becomes this copy. */
  expect?: 'present' | 'marked';
}

/**
 * Besides `env`, a command on the machine gets MESH_ROOT (the prefix of every path, empty on a whole host), MESH_NODE
 * and MESH_RUNTIME (`docker`, `podman` or empty). A program given by an absolute path that one of our file shapes
 * wrote is found below the root.
 */
export interface ActionShape extends ShapeBase {
  type: 'action';
  command: string[];
  env?: Record<string, Text>;
  stdin?: Text;
  /** Default: on the machine. `role`: in the newest ready container of that role. `temporary`: in one of its own. */
  in?: { role: string; user?: string } | { temporary: TemporaryRun };
  user?: string;
  /** Milliseconds. Default: ten minutes. */
  timeout?: number;
  when: ActionTrigger;
  /** Run, in the same place and with the same `env`, when the shape is removed. */
  undo?: string[];
}

export type ActionTrigger =
  /** Until it has succeeded once for this `key` (default: the shape's digest). */
  | { once: true; key?: string }
  /** Whenever `check` fails: it is tried at each sweep, or `every` so many milliseconds, and after the command. */
  | { check: string[]; every?: number }
  /** Now, and then every so many milliseconds. Its last run is its state. */
  | { every: number }
  /** It has no command. The host asks this again and again, and it is ready while that is answered. */
  | { probe: Probe }
  /** On a cron schedule, never overlapping; a missed run happens once. It is ready whatever its last run did. */
  | { schedule: string }
  /** Only when called: by the operator, or by the nodes listed. */
  | { called: true; callers?: 'all' | string[] };

export interface PackageShape extends ShapeBase {
  type: 'package';
  name: string;
}

export interface ServiceShape extends ShapeBase {
  type: 'service';
  name: string;
  /** `running` (the default) also starts it at boot. `enabled` only does that, and never starts or restarts it. */
  state?: 'running' | 'enabled';
  /** A service of ours, which the host writes in its service manager's terms. Without it, one that a package brought. */
  run?: ServiceRun;
  /** Once it has answered this, it is not ready while it does not, and is restarted if that lasts. */
  health?: Probe;
}

export interface ServiceRun {
  description: string;
  command: string[];
  /** The command sets something up and exits, and the service then counts as running. */
  oneshot?: true;
  reload?: string[];
  stop?: string[];
  /** Milliseconds that stopping may take. Default: 30 s. */
  stopTimeout?: number;
  env?: Record<string, Text>;
  user?: string;
  workingDir?: string;
  /** Order at boot, by service name. A service that is absent is passed over, and every wait is bounded. */
  after?: string[];
  before?: string[];
}
