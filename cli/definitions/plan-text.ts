import { grouped } from '../../shared/collections.ts';
import type { Outcome } from '../../shared/definitions/apply.ts';
import type { Item } from '../../shared/definitions/items.ts';
import { idOf, labelOf, secretFieldOf } from '../../shared/definitions/items.ts';
import type { Plan, Step } from '../../shared/definitions/plan.ts';
import { shown } from '../output.ts';

const SIGNS = { create: '+', modify: '~', replace: '±', delete: '-' };

function titleOf(item: Item): string {
  if (item.kind !== 'grant') return shown(labelOf(item));
  const terms = Object.entries(JSON.parse(item.name)).map(([field, value]) => `${field}=${value}`);
  return shown(labelOf({ ...item, name: terms.join(' ') }));
}

const valueText = (value: unknown) =>
  value === undefined ? '(default)' : shown(JSON.stringify(value));

function stepText({ action, item, differences }: Step): string {
  const lines = (item.kind === 'grant' ? [] : differences).map(
    ({ setting, from, to }) =>
      `    ${setting}: ${action === 'create' || secretFieldOf[item.kind] === setting ? '' : `${valueText(from)} -> `}${valueText(to)}\n`,
  );
  return `${SIGNS[action]} ${titleOf(item)}\n${lines.join('')}`;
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

export function outcomeText({ steps, extra, failures, skipped, secrets }: Plan & Outcome): string {
  const undone = new Set(
    [...failures.map(({ step }) => step), ...skipped].map(({ item }) => idOf(item)),
  );
  const done = steps.filter(({ item }) => !undone.has(idOf(item)));
  const lines = [
    ...secrets.map(
      ({ item, secret }) => `The secret of ${titleOf(item)}, shown only now: ${secret}`,
    ),
    ...failures.map(
      ({ step, detail }) => `Could not ${step.action} ${titleOf(step.item)}: ${shown(detail)}`,
    ),
    done.length > 0 ? `Done: ${countsOf(done)}.` : 'No changes.',
    skipped.length > 0 && `Deletions that wait until those are put right: ${skipped.length}.`,
    extra.length > 0 && `Not in the file, and left alone: ${extra.length}.`,
  ];
  return `${done.map(stepText).join('')}${lines.filter(Boolean).join('\n')}\n`;
}
