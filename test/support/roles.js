export const statusOf = (promise) =>
  promise.then(
    () => 'ok',
    ({ status }) => status,
  );
export const statuses = (...promises) => Promise.all(promises.map(statusOf));
export const queues = (bus, ...names) => Promise.all(names.map((name) => bus.queue({}, name)));
