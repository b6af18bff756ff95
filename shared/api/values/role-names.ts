export const roles = [
  'connector',
  'sender',
  'receiver',
  'browser',
  'creator',
  'admin',
  'auditAdmin',
] as const;

export type Role = (typeof roles)[number];
