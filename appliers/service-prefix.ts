import type { ServiceManager } from './services/manager.ts';

/** A manager that puts `prefix` before each command of the services that it defines. */
export function withPrefix(manager: ServiceManager, prefix: string[]): ServiceManager {
  if (prefix.length === 0) return manager;
  const prefixed = (argv: string[]): string[] => [...prefix, ...argv];
  return {
    ...manager,
    render(name, { command, reload, stop, ...rest }) {
      const commands = { command: prefixed(command), reload: reload && prefixed(reload), stop: stop && prefixed(stop) };
      return manager.render(name, { ...rest, ...commands });
    },
  };
}
