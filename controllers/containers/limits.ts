import type { Condition } from '../../resources/sdk/conditions.ts';
import type { Limit } from '../../resources/profile.ts';
import { nodes } from '../../resources/records/node.ts';
import type { ContainerRun } from '../../resources/shapes/container.ts';
import type { Shape } from '../../resources/shapes/shape.ts';
import type { View } from '../../resources/sdk/stage.ts';

const limits: Record<Limit, { fields: (keyof ContainerRun)[]; controller: string; fix: string }> = {
  memory: {
    fields: ['memory', 'memorySwap', 'memoryReservation'],
    controller: 'memory',
    fix: "add `cgroup_enable=memory` to the kernel's command line (on a Raspberry Pi, in /boot/firmware/cmdline.txt) and reboot",
  },
  cpus: {
    fields: ['cpus', 'cpuShares'],
    controller: 'cpu',
    fix: 'boot a kernel that has CONFIG_CFS_BANDWIDTH, without `cgroup_disable=cpu`',
  },
  cpuset: {
    fields: ['cpuset'],
    controller: 'cpuset',
    fix: "add `cgroup_enable=cpuset` to the kernel's command line and reboot",
  },
  pids: {
    fields: ['pidsLimit'],
    controller: 'pids',
    fix: 'boot a kernel that has CONFIG_CGROUP_PIDS, without `cgroup_disable=pids`',
  },
};

/** A warning where containers run without a limit that they ask for. */
export function limitWarnings(view: View, node: string, shapes: Shape[]): Condition[] {
  const containers = shapes.filter((shape) => shape.type === 'container');
  const asked = (field: keyof ContainerRun): boolean => containers.some((shape) => shape[field] !== undefined);
  const wanted = Object.entries(limits).filter(([, { fields }]) => fields.some(asked));
  const unenforced: string[] = wanted.length > 0 ? (view.get(nodes, node)?.facts?.runtime?.unenforced ?? []) : [];
  const lacking = wanted.filter(([limit]) => unenforced.includes(limit)).map(([, about]) => about);
  if (lacking.length === 0) return [];
  const fields = lacking.flatMap((about) => about.fields.filter(asked)).map((field) => `\`${field}\``);
  const controllers = lacking.map(({ controller }) => controller).join(' or ');
  return [
    {
      type: 'LimitsEnforced',
      status: 'False',
      reason: 'NoCgroupController',
      message: `It runs without its limit of ${fields.join(' and ')}: the kernel of ${node} has no ${controllers} cgroup controller`,
      fix: `On ${node}, ${lacking.map(({ fix }) => fix).join('; and ')}. If ${node} is itself a container, have its host delegate the controller.`,
    },
  ];
}
