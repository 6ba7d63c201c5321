import { digestOf, equal } from '../../../resources/digest.ts';
import { isFailure } from '../../../resources/failure.ts';
import { type AssignmentSpec, KINDS } from '../../../resources/kinds/index.ts';
import { byPlace } from '../../../resources/parse/problem.ts';
import type { Resource as Parsed } from '../../../resources/parse/resource.ts';
import { documentOf, type RecordType } from '../../../resources/sdk/record.ts';
import {
  positionOf,
  type Problem,
  type Resource,
  resources,
  type StoreStatus,
  storeStatus,
} from '../../../resources/records/resource.ts';
import type { Identity } from '../keys/identity.ts';
import { createSealer, type Sealer } from '../keys/sealer.ts';
import type { Change, State } from '../state/state.ts';
import { type Claim, Claims, slotOf } from './claims.ts';
import { mayBeRenamed, takesAway } from './losses.ts';
import { damagedRecord, duplicate, keptBecause, problemsOf } from './problems.ts';
import { decryptSecret } from './secrets.ts';
import type { Unit } from './unit.ts';

export interface AdmissionOptions {
  /** Without it Secrets are not opened, and each stands for a value of its own. */
  identity?: Pick<Identity, 'recipient' | 'secretKey'>;
  /** Default: the identity's. */
  sealer?: Sealer;
}

const TOMBSTONE = 24 * 3_600_000;
const MOST_PROBLEMS = 2000;

/** Keeps the last good version of every resource in the state. After an error from `commit`, make a new one. */
export class Admission {
  readonly #state: State;
  readonly #options: AdmissionOptions;
  readonly #sealer: Sealer;
  readonly #claims = new Claims();
  readonly #standing = new Map<string, Resource>();
  readonly #tombstones = new Map<string, Resource>();
  /** Records that cannot be read, until their file replaces them. Nothing shows that they are not wanted. */
  readonly #damaged = new Map<string, Problem>();
  /** Slots that a duplicate is waiting for. */
  readonly #contested = new Set<string>();
  /** What is wrong with a slot, beyond what is wrong in its files. */
  readonly #problemsBySlot = new Map<string, Problem[]>();
  #due = new Set<string>();
  #changes: Change[] = [];
  #status: StoreStatus | undefined;

  constructor(state: State, options: AdmissionOptions = {}) {
    this.#state = state;
    this.#options = options;
    this.#sealer = options.sealer ?? createSealer(options.identity?.secretKey ?? 'no key');
    for (const kind of KINDS) {
      for (const { key, value } of state.list<Resource>(resources[kind])) {
        if (!value) this.#damaged.set(`${kind}/${key}`, damagedRecord(kind, key));
        else if (value.deleted === undefined) this.#standing.set(slotOf(value), value);
        else this.#tombstones.set(`${kind}/${key}`, value);
      }
    }
    for (const { kind, name, file } of state.get(storeStatus, 'store')?.value?.problems ?? []) {
      const slot = kind && name && slotOf({ kind, name });
      if (slot && this.#standing.get(slot)?.file !== file) this.#contested.add(slot);
    }
    this.#due = new Set([...this.#standing.keys(), ...this.#claims.slots()]);
  }

  /** Whether any of the operator's own resources has been admitted. */
  get holdsAny(): boolean {
    for (const resource of this.#standing.values()) if (!resource.content?.builtIn) return true;
    return false;
  }

  get status(): StoreStatus | undefined {
    return this.#status;
  }

  /** Takes in changed units, for the next commit. */
  stage(units: Map<string, Unit | undefined>): void {
    for (const slot of this.#claims.update(units)) this.#due.add(slot);
  }

  /** Whether the next commit may remove, move or rename something. */
  get takesAway(): boolean {
    const arriving: AssignmentSpec[] = [];
    for (const slot of this.#due) {
      const { own, claims, chosen, kept } = this.#choose(slot);
      if (own && !kept && (!chosen || takesAway(own, chosen.resource))) return true;
      if (!own && claims[0]?.resource.kind === 'Assignment') arriving.push(claims[0].resource.spec);
    }
    return arriving.length > 0 && this.#mayRename(arriving);
  }

  /** Admits what changed, and what was staged, as one batch. Gives the changes that it made. */
  async commit(folder: string, units: Map<string, Unit | undefined> = new Map()): Promise<Change[]> {
    this.stage(units);
    const slots = this.#due;
    this.#due = new Set();
    for (const slot of slots) await this.#decide(slot);
    return this.#save({ folder, problems: this.#problems() });
  }

  /** Says why nothing is being admitted. */
  async pause(folder: string, paused: NonNullable<StoreStatus['paused']>): Promise<void> {
    const problems = (this.#status ?? this.#state.get(storeStatus, 'store')?.value)?.problems ?? [];
    await this.#save({ folder, problems, paused });
  }

  /** The next commit drops the tombstones that are a day old. */
  expire(now: number): void {
    for (const [key, { kind, name, deleted = now }] of this.#tombstones) {
      if (now - deleted < TOMBSTONE) continue;
      this.#tombstones.delete(key);
      this.#changes.push({ type: resources[kind], key: name });
    }
  }

  #mayRename(arriving: AssignmentSpec[]): boolean {
    for (const standing of this.#standing.values()) {
      if (standing.kind !== 'Assignment') continue;
      const { module } = standing.spec as AssignmentSpec;
      const { content } = (typeof module === 'string' && this.#standing.get(`Module/${module}`)) || standing;
      if (mayBeRenamed(standing, arriving, content)) return true;
    }
    return false;
  }

  /** The claim that follows the operator's `own` standing resource. That is `kept` while its file cannot be read. */
  #choose(slot: string): { own?: Resource; claims: Claim[]; chosen?: Claim; kept: boolean } {
    const claims = this.#claims.good(slot);
    const standing = this.#standing.get(slot);
    if (!standing || standing.content?.builtIn) return { claims, kept: false };
    const same = claims.filter(({ resource }) => sameMeaning(resource, standing));
    const atHome = (claim: Claim): boolean => claim.resource.file === standing.file;
    const broken = this.#claims.broken(slot);
    // The same resource in another file has moved there, unless that is a copy which was refused before.
    const moved = this.#contested.has(slot) || broken ? undefined : same[0];
    const chosen = same.find(atHome) ?? claims.find(atHome) ?? moved;
    const kept = !chosen && (this.#claims.troubleAt(standing.file) !== undefined || (claims.length === 0 && broken));
    return { own: standing, claims, chosen, kept };
  }

  async #decide(slot: string): Promise<void> {
    const choice = this.#choose(slot);
    const { own, claims } = choice;
    const standing = this.#standing.get(slot);
    const chosen = choice.kept ? undefined : (choice.chosen ?? claims[0] ?? this.#claims.builtIn(slot));
    const problems: Problem[] = [];
    if (own && choice.kept) {
      this.#due.add(slot);
      if (!this.#claims.broken(slot)) problems.push(keptBecause(this.#claims.troubleAt(own.file)!, own));
    } else if (chosen) problems.push(...(await this.#admit(chosen, standing)));
    else if (standing) this.#bury(standing);
    const kept = chosen?.resource ?? own;
    const others = kept ? claims.filter((claim) => claim !== chosen) : [];
    if (others.length > 0) this.#contested.add(slot);
    else this.#contested.delete(slot);
    problems.push(...others.map(({ resource }) => duplicate(resource, kept!)));
    if (problems.length > 0) this.#problemsBySlot.set(slot, problems);
    else this.#problemsBySlot.delete(slot);
  }

  async #admit({ resource, unit }: Claim, standing: Resource | undefined): Promise<Problem[]> {
    const { kind, name } = resource;
    const obstacle = (field: string, message: string, fix?: string): Problem[] => [
      { ...positionOf({ ...resource, generation: 0 }, ['spec', field]), kind, name, message, fix },
    ];
    const recipient = this.#options.identity?.recipient;
    if (resource.kind === 'Mesh' && recipient && (resource.spec.key ?? recipient) !== recipient) {
      return obstacle(
        'key',
        "spec.key is not this mesh's key, so Secrets encrypted to it could not be read",
        `Write ${recipient}.`,
      );
    }
    const unchanged = standing !== undefined && sameMeaning(resource, standing);
    let sealed = unchanged ? standing.sealed : undefined;
    try {
      if (resource.kind === 'Secret') sealed ??= await this.#reseal(resource.spec.age);
    } catch (error) {
      if (!isFailure(error)) throw error;
      return obstacle('age', error.message, error.fix);
    }
    if (unit.blobs?.size) await this.#state.content.putAll(unit.blobs.values());
    if (!resource.content?.builtIn) unit.blobs = undefined;
    if (standing && standing.name !== name) this.#bury(standing);
    const before = standing?.name === name ? standing : this.#tombstones.get(`${kind}/${name}`);
    const record = { ...resource, sealed, generation: (before?.generation ?? 0) + (unchanged ? 0 : 1) };
    this.#standing.set(slotOf(record), record);
    this.#tombstones.delete(`${kind}/${name}`);
    if (!equal(record, standing)) this.#write(record);
    return [];
  }

  async #reseal(armored: string): Promise<string> {
    const value = await decryptSecret(this.#options.identity?.secretKey, armored);
    return this.#sealer.seal(value ?? digestOf(armored)).sealed;
  }

  #bury(standing: Resource): void {
    const tombstone = { ...standing, sealed: undefined, generation: standing.generation + 1, deleted: Date.now() };
    this.#standing.delete(slotOf(standing));
    this.#tombstones.set(`${standing.kind}/${standing.name}`, tombstone);
    this.#write(tombstone);
  }

  #write(record: Resource): void {
    const type: RecordType<Resource> = resources[record.kind];
    this.#damaged.delete(`${record.kind}/${record.name}`);
    this.#changes.push({ type, key: record.name, document: documentOf(type, record.name, record) });
  }

  #problems(): Problem[] {
    const problems = [...this.#problemsBySlot.values()].flat();
    const place = ({ file, line, column }: Problem): string => `${file}:${line}:${column}`;
    const attributed = new Set(problems.map(place));
    const inFiles = [...this.#claims.troubled.values()]
      .flatMap(problemsOf)
      .filter((it) => it.kind || !attributed.has(place(it)));
    return [...inFiles, ...problems, ...this.#damaged.values()].sort(byPlace).slice(0, MOST_PROBLEMS);
  }

  async #save(status: StoreStatus): Promise<Change[]> {
    // Of two changes to one record, the later counts.
    const changes = [...new Map(this.#changes.map((change) => [`${change.type.name}/${change.key}`, change])).values()];
    this.#changes = [];
    const told = equal(status, this.#status)
      ? []
      : [{ type: storeStatus, key: 'store', document: documentOf(storeStatus, 'store', status) }];
    if (changes.length + told.length > 0) await this.#state.put(storeStatus.journal, [...changes, ...told]);
    this.#status = status;
    return changes;
  }
}

function sameMeaning(a: Parsed, b: Resource): boolean {
  return a.name === b.name && equal(a.labels, b.labels) && equal(a.spec, b.spec) && equal(a.content, b.content);
}
