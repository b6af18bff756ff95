import { createHash } from 'node:crypto';
import { dice } from '../support/random.js';

/** The odds for each attempt that the SDK makes. The last four are for events and group tokens only. */
export const ODDS = {
  throttled: 0.02,
  serverError: 0.02,
  requestLost: 0.02,
  replyLost: 0.04,
  everyReplyLost: 0.01,
  eventDropped: 0.3,
  eventDoubled: 0.3,
  turnDropped: 0.15,
  turnDoubled: 0.15,
};

const json = (status, body) => ({ status, body: JSON.stringify(body) });

function failure({ headers }, status, type, s3Code) {
  return headers['x-amz-target']
    ? json(status, { __type: type })
    : { status, body: `<Error><Code>${s3Code}</Code></Error>` };
}

/**
 * What goes wrong between the SDK and AWS. `around` takes a request, and `serve`, which passes it on. It resolves
 * with the answer, or with nothing to break the connection.
 */
export function faults(seed) {
  const { chance } = dice(seed);
  const struck = {};
  const unanswered = new Set();
  function strikes(fault) {
    if (!chance(ODDS[fault])) return false;
    struck[fault] = (struck[fault] ?? 0) + 1;
    return true;
  }

  async function around(request, bytes, serve) {
    const { 'x-amz-target': target, 'amz-sdk-invocation-id': call } = request.headers;
    if (strikes('throttled'))
      return failure(request, target ? 400 : 503, 'ThrottlingException', 'SlowDown');
    if (strikes('serverError'))
      return failure(request, 500, 'InternalServerError', 'InternalError');
    if (strikes('requestLost')) return undefined;
    if (target === 'AWSEvents.PutEvents') {
      if (strikes('eventDropped')) return json(200, { FailedEntryCount: 0 });
      if (strikes('eventDoubled')) await serve(bytes);
    }
    if (target === 'AmazonSQS.SendMessage') {
      const entry = JSON.parse(bytes);
      const MD5OfMessageBody = createHash('md5').update(entry.MessageBody).digest('hex');
      if (strikes('turnDropped')) return json(200, { MD5OfMessageBody });
      if (strikes('turnDoubled'))
        await serve(JSON.stringify({ ...entry, MessageDeduplicationId: `${call}-again` }));
    }
    const answer = await serve(bytes);
    if (strikes('everyReplyLost')) unanswered.add(call);
    return unanswered.has(call) || strikes('replyLost') ? undefined : answer;
  }
  return { around, struck };
}
