export type FunctionName =
  | 'send'
  | 'receive'
  | 'settle'
  | 'admin'
  | 'fan-out'
  | 'push'
  | 'import'
  | 'sweep'
  | 'setup'
  | 'define';

export interface Permissions {
  destinationsTable: string[];
  /** Whether it may add a destination, as a policy with `autoCreate` needs, and nothing else there. */
  createsQueues?: true;
  messagesTable: string[];
  payloads?: string[];
  tokenQueues: string[];
  publishesEvents?: true;
}

// A transaction has no IAM action of its own: each of its items needs the plain one.
const ITEMS = ['GetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem'];
const OBJECTS = ['GetObject', 'PutObject', 'DeleteObject'];

// Whatever touches a message may have to move it to an exception destination, which may keep strict
// order, or be pushed. So all of these write messages and payloads, offer group tokens and publish events.
const movesMessages = {
  destinationsTable: ['GetItem', 'Query'],
  messagesTable: ITEMS,
  payloads: OBJECTS,
  publishesEvents: true as const,
};
const PASSES_TOKENS = ['SendMessage', 'DeleteMessage'];

const administers = {
  ...movesMessages,
  destinationsTable: ['GetItem', 'Query', 'PutItem', 'DeleteItem'],
  tokenQueues: [...PASSES_TOKENS, 'CreateQueue', 'DeleteQueue'],
};

export const permissionsOf: Record<FunctionName, Permissions> = {
  send: {
    ...movesMessages,
    createsQueues: true,
    tokenQueues: PASSES_TOKENS,
  },
  receive: {
    ...movesMessages,
    createsQueues: true,
    tokenQueues: [...PASSES_TOKENS, 'ReceiveMessage', 'ChangeMessageVisibility'],
  },
  settle: { ...movesMessages, tokenQueues: PASSES_TOKENS },
  admin: administers,
  define: administers,
  'fan-out': { ...movesMessages, tokenQueues: PASSES_TOKENS },
  push: {
    ...movesMessages,
    tokenQueues: [...PASSES_TOKENS, 'ReceiveMessage', 'ChangeMessageVisibility'],
  },
  import: { ...movesMessages, tokenQueues: PASSES_TOKENS },
  sweep: administers,
  setup: {
    destinationsTable: ['GetItem', 'PutItem', 'DeleteItem'],
    messagesTable: ['PutItem'],
    tokenQueues: ['DeleteQueue'],
  },
};
