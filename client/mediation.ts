import type { MediationRequest, MediationResult } from '../shared/api/schemas/mediations.ts';
import type { Properties } from '../shared/api/values/property-values.ts';
import type { Named } from '../shared/api/values/routing-paths.ts';
import { type MessageInit, toOutgoing } from './outgoing.ts';

/** A message as a handler gets it. Change it in place. */
export type MediatedMessage = MediationRequest['messages'][number]['message'];

export interface MediationContext extends Omit<MediationRequest, 'messages'> {
  /** The mediation's and the destination's context properties. Later handlers see what is changed here. */
  properties: Properties;
  /** Sends a further message, in the commit that passes this one on. */
  send(destination: Named, message: MessageInit): void;
}

type Mediate = (message: MediatedMessage, context: MediationContext) => unknown;

/**
 * Makes a mediation's handler from a function of one message. Returning false discards the message, and
 * throwing sends the original to the exception destination. The result is a Lambda handler as it stands;
 * behind an endpoint, give it the parsed body and answer with what it returns.
 */
export function mediationHandler(mediate: Mediate) {
  return async ({
    messages,
    ...where
  }: MediationRequest): Promise<{ results: MediationResult[] }> => {
    const results: MediationResult[] = [];
    for (const { message, context: properties } of messages) {
      const { id } = message;
      const send: MediationResult['send'] = [];
      const context: MediationContext = {
        ...where,
        properties,
        send: (destination, init) => void send.push({ destination, message: toOutgoing(init) }),
      };
      try {
        const outcome =
          (await mediate(message, context)) === false ? { discard: true } : { message };
        results.push({ id, ...outcome, context: context.properties, send });
      } catch (error) {
        results.push({ id, error: error instanceof Error ? error.message : String(error) });
      }
    }
    return { results };
  };
}
