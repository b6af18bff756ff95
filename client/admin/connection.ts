export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** A string is JSON already. */
  body?: object | string | Uint8Array;
  headers?: Record<string, string | undefined>;
  /** Ends the waiting between attempts. An attempt under way is left to finish. */
  signal?: AbortSignal;
}

/** How calls reach the broker: `NodeConnection` in a program, and `fetch` in the console. */
export interface Connection {
  /** Resolves with the answer's JSON, or rejects with a `BuswayError`. */
  call<Answer>(call: Call): Promise<Answer>;
}
