// A queue's `push` calls this with a list of CloudEvents. Those that it does not report are acknowledged.
export async function handler(events) {
  const batchItemFailures = [];
  for (const { id, data } of events) {
    try {
      await book(typeof data === 'string' ? JSON.parse(data) : data);
    } catch {
      batchItemFailures.push({ itemIdentifier: id });
    }
  }
  return { batchItemFailures };
}

/** A message may come twice, so real work here must be safe to repeat. */
async function book({ order }) {
  if (!Number.isInteger(order)) throw new Error('Expected an order number.');
  console.log(`Booked order ${order}`);
}
