import { NotReached } from '../../shared/ports/outbound.ts';

export const OUTAGE = 'The target is down.';

/** The outbound port: a push target that is down for its first 40 seconds, and the far end of a remote link. */
export function outside(time, call) {
  const upAt = time.now() + 40_000;
  const target = { onPush: () => [] };
  const port = {
    obstacle: () => undefined,
    async deliver(_, events) {
      if (time.now() < upAt) throw new NotReached(OUTAGE);
      const failed = target.onPush(events.map(({ json }) => JSON.parse(json)));
      return { failed: new Map(failed.map(({ id }) => [id, 'It is poison.'])) };
    },
    async call({ address, apiKey }, _, json) {
      const headers = { authorization: `Bearer ${apiKey}` };
      return JSON.stringify(
        await call('POST', new URL(address).pathname, JSON.parse(json), headers),
      );
    },
  };
  return { target, port };
}
