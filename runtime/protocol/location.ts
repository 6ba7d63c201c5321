/** How a command names a mesh: the two options that every command takes. */
export interface Where {
  store?: string;
  state?: string;
}

/** The absolute folders of a mesh, on the machine of its control plane. */
export interface Location {
  store: string;
  state: string;
}
