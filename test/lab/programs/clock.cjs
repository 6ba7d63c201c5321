// Preloaded into Node, since a lab machine cannot set its time: the time of day is off by the milliseconds in
// /run/clock-offset. Timers and `performance.now()` go on steadily, as they do when a real clock is set.
const { readFileSync } = process.getBuiltinModule('node:fs');

const RealDate = Date;
let [offset, readAt] = [0, -Infinity];

function now() {
  if (performance.now() - readAt > 50) {
    offset = Number(readFileSync('/run/clock-offset', 'utf8'));
    readAt = performance.now();
  }
  return RealDate.now() + offset;
}

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
