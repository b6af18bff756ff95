import { digest } from '../digest.ts';
import { BrokerError } from '../errors.ts';

/** A `PUT` or a `PATCH` of settings. Null clears a setting. */
export interface Edit<Settings> extends Preconditions {
  settings: { [Name in keyof Settings]?: Settings[Name] | null };
  merge: boolean;
}

export interface Preconditions {
  ifMatch?: string;
  ifNoneMatch?: string;
}

export interface Versioned<View> {
  view: View;
  etag: string;
  created?: boolean;
}

export const etagOf = (identity: string, settings: object) =>
  `"${digest(identity + JSON.stringify(settings), 16)}"`;

export function applyEdit<Settings extends object>(
  current: Settings | undefined,
  { settings, merge }: Edit<Settings>,
): Settings {
  const merged = Object.entries({ ...(merge ? current : {}), ...settings });
  return Object.fromEntries(merged.filter(([, value]) => value != null)) as Settings;
}

function lists(header: string, etag: string | undefined): boolean {
  const tags = header.split(',').map((tag) => tag.trim());
  return etag !== undefined && (tags.includes('*') || tags.includes(etag));
}

export function checkPreconditions(
  { ifMatch, ifNoneMatch }: Preconditions,
  etag: string | undefined,
  subject: string,
): void {
  if (ifMatch !== undefined && !lists(ifMatch, etag)) {
    throw new BrokerError(
      'PreconditionFailed',
      `${subject} has changed since it was read. Read it again, and send its new ETag.`,
    );
  }
  if (ifNoneMatch !== undefined && lists(ifNoneMatch, etag)) {
    throw new BrokerError('PreconditionFailed', `${subject} exists already. Modify it instead.`);
  }
}

/** Read-only fields are accepted, so that what was shown can be sent back, but must not differ. */
export function checkUnchanged(given: object, actual: object): void {
  for (const [field, value] of Object.entries(given)) {
    if (value != null && value !== (actual as Record<string, unknown>)[field]) {
      throw new BrokerError('InvalidRequest', `${field}: This cannot be changed. Leave it out.`);
    }
  }
}
