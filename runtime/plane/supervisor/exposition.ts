const help = {
  mesh_process_up: 'Whether a process of the control plane is running.',
  mesh_process_restarts_total: 'Restarts of a process since mesh up began.',
  mesh_queue_depth: 'Keys that a stage has yet to visit.',
  mesh_reconciles_total: 'Keys that a stage has visited.',
  mesh_stage_failing: 'Whether a stage cannot save its records.',
  mesh_link_connections: 'Nodes that are connected.',
  mesh_link_unsaved_records: 'Records that the link has yet to write.',
  mesh_link_declarations_sent_total: 'Declarations sent to hosts.',
  mesh_link_joins_refused_total: 'Joins that were refused.',
  mesh_link_messages_refused_total: 'Messages from nodes that were refused.',
  mesh_records: "Records, by type and by their machine's state.",
  mesh_conditions: 'Conditions, by type of record, type, status and reason.',
  mesh_condition_unmet: 'One for each condition that is not true, up to a thousand.',
  mesh_holds: 'Changes that wait for mesh confirm.',
  mesh_store_problems: 'Errors in the store.',
};

/** Samples in Prometheus's text format. Those with equal labels add up. */
export class Exposition {
  readonly #families = new Map<keyof typeof help, Map<string, number>>();

  add(name: keyof typeof help, labels: Record<string, string>, value: number): void {
    const pairs = Object.entries(labels).map(
      ([key, text]) => `${key}="${text.replace(/["\\]/g, '\\$&').replace(/\n/g, '\\n')}"`,
    );
    const series = pairs.length > 0 ? `${name}{${pairs.join(',')}}` : name;
    const samples = this.#families.get(name) ?? new Map<string, number>();
    this.#families.set(name, samples.set(series, (samples.get(series) ?? 0) + value));
  }

  text(): string {
    const lines = [...this.#families].flatMap(([name, samples]) => [
      `# HELP ${name} ${help[name]}`,
      `# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`,
      ...[...samples].map(([series, value]) => `${series} ${value}`),
    ]);
    return `${lines.join('\n')}\n`;
  }
}
