import { checkName } from '../../shared/admin/settings/check-settings.ts';
import { isWildcard } from '../../shared/api/values/name-patterns.ts';
import { validName } from './outcomes.ts';

export const isPattern = (name: string) => name.split('.').some(isWildcard);

export function destinationName(name: string | undefined): string {
  const checked = validName(name);
  checkName(checked);
  return checked;
}

/** The name of a `--var`, in a form that an environment variable can have too. */
export const variableFor = (name: string, suffix: string) =>
  `${name.toUpperCase().replace(/[^A-Z0-9]/g, '_')}_${suffix}`;
