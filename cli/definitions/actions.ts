import { formatDefinitions, readDefinitions } from '../../shared/api/definitions/file.ts';
import { applyDefinitions, planDefinitions } from '../../shared/api/definitions/manage.ts';
import type { Definitions } from '../../shared/api/schemas/definitions.ts';
import { definitionsSchema } from '../../shared/api/schemas/definitions.ts';
import { DEFAULT_BUS } from '../../shared/api/values/names.ts';
import type { Context } from '../context.ts';
import { replaceFiles } from '../files.ts';
import { printable, write } from '../output.ts';
import { withProgress } from '../progress.ts';
import { outcomeText, planText } from './plan-text.ts';

export const textFor = (definitions: Definitions, out = '', json = false) =>
  formatDefinitions(definitions, json || /\.json$/i.test(out));

export const printDefinitions = (text: string) =>
  write(process.stdout.isTTY ? text.replace(/.+/g, printable) : text);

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
  if (options.check && plan.steps.length > 0) process.exitCode = 2;
  await print(plan, () => planText(plan));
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
  if (result.failures.length > 0) process.exitCode = 1;
  await print(result, () => outcomeText(result));
}

export async function exportFile(
  { busway, json }: Context,
  buses: string[],
  { out, bus }: { out?: string; bus: string },
) {
  const named = buses.length > 0 ? buses : bus === DEFAULT_BUS ? undefined : [bus];
  const text = textFor(await busway.definitions().export(named), out, json);
  if (out) replaceFiles(new Map([[out, text]]));
  else await printDefinitions(text);
}

export const printSchema = () => write(`${JSON.stringify(definitionsSchema(), null, 2)}\n`);
