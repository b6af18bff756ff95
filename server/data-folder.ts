import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// What a server leaves in its data folder, so that its owner's commands need no settings.

export const DEFAULT_FOLDER = '.busway';

export const localFile = (folder: string, name: 'admin.key' | 'url') => join(folder, name);

export function readLocal(folder: string, name: 'admin.key' | 'url'): string | undefined {
  const file = localFile(folder, name);
  return (existsSync(file) && readFileSync(file, 'utf8').trim()) || undefined;
}

export function writeLocal(folder: string, name: 'admin.key' | 'url', text: string): void {
  writeFileSync(localFile(folder, name), `${text}\n`, { mode: 0o600 });
}

export const removeLocal = (folder: string, name: 'admin.key') =>
  rmSync(localFile(folder, name), { force: true });
