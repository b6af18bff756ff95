import type { ErrorCode } from '../../shared/errors.ts';
import { BrokerError, statusOfCode } from '../../shared/errors.ts';
import type { HttpResponse } from '../http/response.ts';
import { toResponse } from '../http/response.ts';

interface MqFault {
  status: number;
  msgId: string;
  /** MQ's own, or 0 where no queue manager would have been asked. */
  reasonCode: number;
}

/** A refusal that only this API has. */
export class MqRefusal extends BrokerError {
  readonly fault: MqFault;

  constructor(status: number, msgId: string, message: string) {
    super('InvalidRequest', message);
    this.fault = { status, msgId, reasonCode: 0 };
  }
}

/** Stands for every message id of MQ's that is not known here. */
export const OTHER = 'MQWB0000E';

const FAULTS: Partial<Record<ErrorCode, [status: number, reasonCode: number, msgId?: string]>> = {
  Unauthenticated: [401, 0, 'MQWB0104E'],
  Forbidden: [403, 2035, 'MQWB0103E'],
  BusNotFound: [404, 2058, 'MQWB0009E'],
  DestinationNotFound: [404, 2085],
  SendNotAllowed: [405, 2051],
  ReceiveNotAllowed: [405, 2016],
  DestinationFull: [500, 2053],
  FlowControlled: [503, 2053],
  ExclusiveConsumerAttached: [500, 2042],
  EngineStopped: [503, 2059],
  Unavailable: [503, 2059],
};

export function mqErrorResponse(error: BrokerError): HttpResponse {
  const [usual = statusOfCode[error.code], reason = 0, id = OTHER] = FAULTS[error.code] ?? [];
  const { status, msgId, reasonCode } =
    error instanceof MqRefusal ? error.fault : { status: usual, msgId: id, reasonCode: reason };
  const entry = {
    type: 'rest',
    msgId,
    message: `${msgId}: ${error.message}`,
    explanation: error.code,
    action: status === 503 ? 'Try again.' : 'See the message.',
    completionCode: reasonCode ? 2 : 0,
    reasonCode,
  };
  const headers = status === 401 ? { 'www-authenticate': 'Basic realm="Busway"' } : undefined;
  return toResponse({ status, answer: { error: [entry] }, headers });
}
