import type { Call, Connection } from '../../client/admin/connection.ts';
import { BuswayError } from '../../client/admin/error.ts';
import { credential } from './credential.ts';
import { searchOf } from './page-paths.ts';

/** Calls the server that served the page. It makes one attempt: the operator sees what went wrong, and decides. */
export const connection: Connection = {
  async call<Answer>({ method, path, query, body, headers }: Call) {
    const response = await fetch(path + searchOf(query), {
      method,
      headers: {
        authorization: `Bearer ${credential()}`,
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body && JSON.stringify(body),
    }).catch(() => {
      throw new BuswayError({
        code: 'Unreachable',
        status: 0,
        detail: 'The broker does not answer.',
      });
    });
    const { ok, status } = response;
    const answer = await response.json().catch(() => undefined);
    if (ok && answer) return answer as Answer;
    const error = new BuswayError(
      answer?.detail
        ? answer
        : { code: 'Unavailable', status, detail: `The answer was ${status}.` },
    );
    if (status === 401) dispatchEvent(new CustomEvent('signed-out', { detail: error }));
    throw error;
  },
};
