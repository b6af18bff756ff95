/** Moves only when told to, or when something waits for it. */
export function virtualClock() {
  let time = Date.UTC(2027, 0, 1);
  return {
    now: () => time,
    after(ms: number, callback: () => void) {
      const due = time + ms;
      const timer = setImmediate(() => {
        time = Math.max(time, Math.ceil(due));
        callback();
      });
      return () => clearImmediate(timer);
    },
    advance(ms: number) {
      time += ms;
    },
  };
}
