import { replay } from './play.js';

/** A step's fields are optional, but for these. */
const NEEDED = [
  'type',
  'messages',
  'body',
  'leaseMs',
  'verb',
  'role',
  'on',
  'consumerTimeoutMs',
  'selector',
  'to',
];

/** Each value that has one part less. */
function* smaller(value, key) {
  if (typeof value !== 'object' || value === null || key === 'properties') return;
  const isList = Array.isArray(value);
  for (const [name, part] of Object.entries(value)) {
    const { [name]: _, ...others } = value;
    if (isList ? value.length > 1 : !NEEDED.includes(name))
      yield isList ? Object.values(others) : others;
    for (const less of smaller(part, name))
      yield isList ? value.with(name, less) : { ...value, [name]: less };
  }
}

/** Takes away steps, and then their parts, for as long as the two still disagree. */
export async function shrink(code, failure, options) {
  let least = failure;
  async function adopt(program) {
    const result = await replay(code, program, options);
    if (result.found) least = result;
    return result.found;
  }
  await adopt(least.program);
  for (let before; before !== least; ) {
    before = least;
    for (let index = least.program.length - 1; index >= 0; index--)
      if (index < least.program.length) await adopt(least.program.toSpliced(index, 1));
    if (before !== least) continue;
    for (let index = 0; index < least.program.length; index++) {
      const [verb, name, fields] = least.program[index];
      for (const less of smaller(fields)) {
        if (!(await adopt(least.program.with(index, [verb, name, less])))) continue;
        index--;
        break;
      }
    }
  }
  return least;
}

export function report({ program, found: { about, model, broker, why } }) {
  return [
    `[${program.map((step) => JSON.stringify(step)).join(',\n ')}]`,
    `They differ on ${about}.`,
    ...model.map((line) => `  Only the model:  ${line}`),
    ...broker.map((line) => `  Only the broker: ${line}`),
    ...(why ? [`  ${why}`] : []),
  ].join('\n');
}
