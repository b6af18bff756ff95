import { access } from '../../shared/api/settings/access.ts';
import { aliasTerms } from '../../shared/api/settings/alias.ts';
import { capacity, expiry } from '../../shared/api/settings/capacity.ts';
import {
  exclusiveConsumers,
  gates,
  indexes,
  strictOrder,
} from '../../shared/api/settings/delivery.ts';
import { on, sections, where } from '../../shared/api/settings/descriptor.ts';
import { destinationDescriptors } from '../../shared/api/settings/destination-types.ts';
import { failures } from '../../shared/api/settings/failures.ts';
import { fieldTypes } from '../../shared/api/settings/field-types.ts';
import { linkTerms, linkVariants } from '../../shared/api/settings/link.ts';
import { policyTerms } from '../../shared/api/settings/policy.ts';
import { quality } from '../../shared/api/settings/quality.ts';
import { routing } from '../../shared/api/settings/routing.ts';
import { subscriptionTerms } from '../../shared/api/settings/subscription.ts';

// Makes the manual's tables of settings from the descriptors.

const SCOPES = {
  queue: 'queue',
  topicSpace: 'topic space',
  subscription: 'subscription',
  alias: 'alias',
  foreign: 'foreign',
  link: 'link',
  policy: 'policy',
  topicPolicy: 'topic policy',
};

const CHANGED_BY = {
  owner: 'Owner',
  destinationAdmin: 'Destination admin',
  busAdmin: 'Bus admin',
  auditAdmin: 'Audit admin',
};

const code = (text) => `\`${text}\``;
const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());

function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(', ');
  if (typeof value === 'string') return value && code(value);
  return value?.toLocaleString('en-US') ?? '';
}

function defaultOf({ default: value, defaultHelp, temporaryQueueDefault: temporary }) {
  const isInWords = value === undefined || typeof value === 'function';
  const usual = isInWords
    ? capitalised(defaultHelp?.replace(/^Default:? |\.$/g, '') ?? '')
    : shown(value);
  return temporary === undefined ? usual : `${usual}; ${shown(temporary)} if temporary`;
}

function winnerOf({ schema, precedence: { prefer, unset, yields } = {} }) {
  const byRule =
    schema(fieldTypes).def.type === 'number' ? 'The smallest' : 'One that is not the default';
  return [
    prefer ? prefer.map(shown).join(', then ') : byRule,
    unset !== undefined && `${shown(unset)} is "not set"`,
    yields !== undefined && `It also wins over a destination's own ${shown(yields)}`,
  ]
    .filter(Boolean)
    .join('. ');
}

const COLUMNS = {
  Default: defaultOf,
  Meaning: ({ help, isFixed }) => (isFixed ? `${help} Fixed at creation` : help.replace(/\.$/, '')),
  'Applies to': (one) => capitalised(one.on.map((scope) => SCOPES[scope]).join(', ')),
  'Changed by': ({ changedBy }) => CHANGED_BY[changedBy],
  Winner: winnerOf,
};

function table(descriptors, columns = ['Default', 'Meaning']) {
  const head = ['Setting', ...columns];
  const rows = Object.entries(descriptors).map(([name, one]) => [
    code(name),
    ...columns.map((column) => COLUMNS[column](one)),
  ]);
  const widths = head.map((_, at) => Math.max(...[head, ...rows].map((row) => row[at].length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`)
    .join('\n');
}

const reference = () =>
  [
    ...sections.map((title) => [
      title,
      where(destinationDescriptors, (one) => one.section === title),
    ]),
    ['Only on a subscription', where(subscriptionTerms, (one) => one.on.length === 1)],
    ['Only on a link', { ...linkTerms, ...linkVariants }],
    ['Only on a policy', policyTerms],
  ]
    .map(
      ([title, some]) =>
        `## ${title}\n\n${table(some, ['Default', 'Meaning', 'Applies to', 'Changed by'])}`,
    )
    .join('\n\n');

const precedence = () =>
  table(
    where(on(destinationDescriptors, 'policy'), (one) => !one.isNotInherited),
    ['Winner'],
  );

const GROUPS = {
  access,
  aliasTerms,
  capacity,
  exclusiveConsumers,
  expiry,
  failures,
  gates,
  indexes,
  linkTerms: { ...linkTerms, ...linkVariants },
  quality,
  routing,
  strictOrder,
  subscriptionTerms,
};

function descriptorsNamed(word) {
  if (word in GROUPS) return GROUPS[word];
  if (word in destinationDescriptors) return { [word]: destinationDescriptors[word] };
  throw new Error(`There is no setting or group of settings named "${word}".`);
}

const tableOf = (words) =>
  ({ reference, precedence })[words]?.() ??
  table(Object.assign({}, ...words.split(' ').map(descriptorsNamed)));

/** Fills each `<!-- settings: WORDS -->`, up to its `<!-- end -->`. A word is a setting or a group. */
export const withTables = (page) =>
  page.replace(
    /<!-- settings: (.*?) -->.*?<!-- end -->/gs,
    (_, words) => `<!-- settings: ${words} -->\n\n${tableOf(words)}\n\n<!-- end -->`,
  );
