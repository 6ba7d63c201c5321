/** A node's full name. Anything below it goes to that node too. */
export function nodeName(node: string, suffix: string): string {
  return `${node}.${suffix}`;
}

export function internalName(label: string, servingNode: string, suffix: string): string {
  return `${label}.${nodeName(servingNode, suffix)}`;
}

export function teamNetwork(team: string): string {
  return `mesh-${team}`;
}

/** Only an instance of several containers has one. Bare container names resolve there and nowhere else. */
export function instanceNetwork(id: string): string {
  return `mesh_${id}`;
}

/** One of a module's own `networks`. A network cannot be changed once made, so its name says how it was. */
export function privateNetwork(id: string, name: string, internal = false, subnet?: string): string {
  return `mesh_${id}_${internal ? 'internal' : 'net'}_${name}${subnet ? `_${subnet.replace('/', '-')}` : ''}`;
}

/** How the containers of a team on one node call each other across instances. */
export function teamAlias(id: string, container: string): string {
  return `${container}.${id}.mesh`;
}

export function containerRole(id: string, container: string): string {
  return `${id}/${container}`;
}
