import type { ApplyResult } from '../../shared/api/definitions/apply.ts';
import type { Name } from '../../shared/api/definitions/items.ts';
import { idOf, labelOf, secretFieldOf } from '../../shared/api/definitions/items.ts';
import { needsDeletion, type Plan, type Step } from '../../shared/api/definitions/plan.ts';
import { grouped } from '../../shared/collections.ts';
import { counted } from '../../shared/words.ts';
import { shown } from '../output.ts';

const SIGNS = { create: '+', modify: '~', replace: '±', delete: '-' };

function titleOf(item: Name): string {
  if (item.kind !== 'grant') return shown(labelOf(item));
  const terms = Object.entries(JSON.parse(item.name)).map(([field, value]) => `${field}=${value}`);
  return shown(labelOf({ ...item, name: terms.join(' ') }));
}

const valueText = (value: unknown) =>
  value === undefined ? '(default)' : shown(JSON.stringify(value));

function consequencesOf(step: Step): string[] {
  const { action, item, losses = {}, messages, namedBy = [], waitsFor } = step;
  const { keys = [], grants = [], retainedPublications: retained } = losses;
  return [
    ...keys.map((id) => `deletes its API key ${shown(id)}`),
    ...grants.map((grant) => `deletes the ${titleOf(grant)}`),
    retained && `deletes ${counted(retained, 'retained publication')}`,
    action === 'delete' && item.kind === 'channel' && 'deletes what it holds for listeners',
    messages && `stays while it holds ${counted(messages, 'message')}`,
    ...namedBy.map((other) => `stays while the ${titleOf(other)} names it`),
    needsDeletion(step) && 'is refused without --delete, since its type changes',
    waitsFor &&
      `${action === 'delete' ? 'stays' : 'waits'} while the ${titleOf(waitsFor)} stays as it is`,
  ].flatMap((line) => (line ? `    ${line}\n` : []));
}

function stepText(step: Step): string {
  const { action, item, differences } = step;
  const lines = (item.kind === 'grant' ? [] : differences).map(
    ({ setting, from, to }) =>
      `    ${setting}: ${action === 'create' || secretFieldOf[item.kind] === setting ? '' : `${valueText(from)} -> `}${valueText(to)}\n`,
  );
  return `${SIGNS[action]} ${titleOf(item)}\n${[...lines, ...consequencesOf(step)].join('')}`;
}

function countsOf(steps: Step[]): string {
  const counts = [...grouped(steps, ({ action }) => action)].map(
    ([action, some]) => `${action} ${some.length}`,
  );
  return counts.sort().join(', ');
}

export function planText({ steps, extra }: Plan): string {
  const others = extra.map((item) => `? ${titleOf(item)}\n`);
  const sum = steps.length > 0 ? `To do: ${countsOf(steps)}.` : 'No changes.';
  const left =
    extra.length > 0 ? ` Not in the file: ${extra.length}, which --delete would delete.` : '';
  return `${steps.map(stepText).join('')}${others.join('')}${sum}${left}\n`;
}

export function outcomeText(result: Plan & ApplyResult): string {
  const { steps, extra, failures, skipped, begun, secrets } = result;
  const partlyDone = new Set(begun);
  const undone = new Set(
    [...failures.map(({ step }) => step), ...skipped].map(({ item }) => idOf(item)),
  );
  const done = steps.filter(({ item }) => !undone.has(idOf(item)));
  const lines = [
    ...secrets.map(
      ({ item }) =>
        `The broker made a secret for ${titleOf(item)}, which is not shown. To check its signatures, give it one with { secret: NAME }.`,
    ),
    ...failures.map(
      ({ step, detail }) => `Could not ${step.action} ${titleOf(step.item)}: ${shown(detail)}`,
    ),
    ...skipped.map(
      (step) =>
        `Therefore ${partlyDone.has(step) ? 'only began to' : 'did not'} ${step.action} ${titleOf(step.item)}.`,
    ),
    done.length > 0 ? `Done: ${countsOf(done)}.` : begun.length === 0 && 'No changes.',
    extra.length > 0 && `Not in the file, and left alone: ${extra.length}.`,
  ];
  return `${done.map(({ waitsFor, ...step }) => stepText(step)).join('')}${lines.filter(Boolean).join('\n')}\n`;
}
