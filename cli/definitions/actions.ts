import { writeFileSync } from 'node:fs';
import { DEFAULT_BUS } from '../../shared/buses/catalog.ts';
import { formatDefinitions, readDefinitions } from '../../shared/definitions/file.ts';
import { applyDefinitions, planDefinitions } from '../../shared/definitions/manage.ts';
import type { Definitions } from '../../shared/definitions/schema.ts';
import { definitionsSchema } from '../../shared/definitions/schema.ts';
import type { Context } from '../context.ts';
import { printable, write } from '../output.ts';
import { withProgress } from '../progress.ts';
import { outcomeText, planText } from './plan-text.ts';

export async function output(
  definitions: Definitions,
  out: string | undefined,
  json = false,
): Promise<void> {
  const text = formatDefinitions(definitions, json || /\.json$/i.test(out ?? ''));
  if (out) writeFileSync(out, text);
  else await write(process.stdout.isTTY ? text.replace(/.+/g, printable) : text);
}

export async function planFile(
  { busway, print }: Context,
  file: string,
  options: { delete?: boolean; check?: boolean },
) {
  const plan = await planDefinitions(
    busway.definitions().administration,
    readDefinitions(file),
    options,
  );
  await print(plan, () => planText(plan));
  if (options.check && plan.steps.length > 0) process.exitCode = 2;
}

export async function applyFile(
  { busway, print }: Context,
  file: string,
  options: { delete?: boolean },
) {
  const result = await withProgress('steps', (onProgress) =>
    applyDefinitions(busway.definitions().administration, readDefinitions(file), {
      ...options,
      onProgress,
    }),
  );
  await print(result, () => outcomeText(result));
  if (result.failures.length > 0) process.exitCode = 1;
}

export async function exportFile(
  { busway, json }: Context,
  buses: string[],
  { out, bus }: { out?: string; bus: string },
) {
  const named = buses.length > 0 ? buses : bus === DEFAULT_BUS ? undefined : [bus];
  await output(await busway.definitions().export(named), out, json);
}

export const printSchema = () => write(`${JSON.stringify(definitionsSchema(), null, 2)}\n`);
