// When a container starts, whether it is meant to end, and whether two of it may run at once.
import type { Service } from '../draft.ts';
import type { Field } from '../field.ts';
import { holdsState } from './mounts.ts';
import { addAlias } from './names.ts';
import { type Project, serviceCalled } from './project.ts';

const CHORE = /(^|[_.-])(init|setup|bootstrap|seed|migrat(e|or|ions?)|create[a-z]*)$|^(init|setup|create)[_-]/i;

export function carryDependencies(project: Project, service: Service): void {
  const { draft } = project;
  const depend = (name: string, field: Field, optional = false): Service | undefined => {
    const other = serviceCalled(project, name);
    const fix = 'Correct the name, or import its profile too.';
    if (other) draft.extend(service, field, 'dependsOn', [other.name]);
    else draft.notes.add(optional ? 'differs' : 'blocks', field, `there is no service ${name}`, fix);
    return other;
  };
  for (const [name, field] of service.field.get('depends_on')?.named() ?? []) {
    const other = depend(name, field, field.get('required')?.flag() === false);
    const condition = field.get('condition')?.text() ?? 'service_started';
    if (other && condition === 'service_completed_successfully') runOnce(other);
    else if (typeof other?.spec.health === 'object' && condition === 'service_started')
      draft.notes.add('differs', field, `it waits until ${name} is healthy, and not only until it has started`);
  }
  for (const field of service.field.get('links')?.items() ?? []) {
    const [name = '', called] = field.text().split(':');
    const other = depend(name, field);
    if (other && called) addAlias(project, other, field, called);
  }
}

export function carryLifetime(project: Project, service: Service): void {
  const { notes } = project.draft;
  const { field, spec, name } = service;
  const deploy = field.get('deploy');
  const [restart, policy] = [field.get('restart'), deploy?.get('restart_policy')];
  const condition = policy ? (policy.get('condition')?.text() ?? 'any') : restart?.text();
  const mayEnd = !['always', 'unless-stopped', 'any'].includes(condition ?? 'no');
  const serves = ['ports', 'expose', 'healthcheck'].some((key) => field.get(key));
  if (!spec.once && mayEnd && !serves && CHORE.test(name)) {
    runOnce(service);
    notes.add('differs', field, 'it seems meant to end, so it has `once`', 'If it keeps running, take that out.');
  }
  if (!spec.once && mayEnd && condition)
    notes.add(
      'differs',
      (policy ?? restart)!,
      'it is started again whenever it ends',
      'If it is meant to end, give it `once`.',
    );
  else if (policy?.children.some(({ read }) => !read))
    notes.add('differs', policy, 'the mesh chooses how soon and how often it is started again');
  policy?.dismiss();

  const writes = spec.volumes && project.mounts.get(service)!.some(holdsState);
  const isLoneWorker = field.get('container_name') && !field.get('ports') && !field.get('expose');
  if (!spec.once && !spec.data && (writes || isLoneWorker)) spec.singleton = true;
  for (const count of [field.get('scale'), deploy?.get('replicas')]) {
    if (count && count.text() !== '1')
      notes.add('differs', count, 'a node runs exactly one', 'For more, assign the module to several nodes.');
  }
  const pull = field.get('pull_policy');
  if (pull && !['missing', 'if_not_present', ...(spec.build ? ['build'] : [])].includes(pull.text()))
    notes.add('differs', pull, 'an image is pulled only when it is missing', 'Name a new tag to update it.');
}

function runOnce({ spec }: Service): void {
  spec.once = true;
  // Its exit code says how it went.
  delete spec.health;
}
