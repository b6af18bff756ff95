import type { Content } from '../message/content.ts';
import { publishProperties } from '../values/mq-options.ts';
import type { Properties } from '../values/property-values.ts';
import { escaped } from './folders.ts';
import type { HeaderInit, MqHeader } from './headers.ts';
import { inFront } from './stored-header.ts';

/** A publication with what its subscription adds. */
export function asPublished(content: Content, level: number): Content {
  const { topic = '', retained } = content;
  if (publishProperties[level] === 'MSGPROP') {
    const properties: Properties = Object.assign({}, content.properties, { MQTopicString: topic });
    if (retained) properties.MQIsRetained = true;
    return Object.assign({}, content, { properties });
  }
  const pairs = [
    ['Command', 'Publish'],
    ['Topic', topic],
    ...(retained ? [['PubOpt', 'IsRetainedPub']] : []),
  ] as [string, string][];
  const header: HeaderInit =
    publishProperties[level] === 'RFH2'
      ? {
          folders: [
            `<psc>${pairs.map(([name, value]) => `<${name}>${escaped(value)}</${name}>`).join('')}</psc>`,
          ],
        }
      : {
          version: 1,
          pairs: pairs.map(([name, value]) => [`MQPS${name.replace('Opt', 'Opts')}`, value]),
        };
  return { ...content, header: inFront(header, content) };
}

/** What escaping adds where a topic is repeated. A copy's size counts it, so that its answer has room. */
export const escapesIn = (topic = '') => 3 * (topic.match(/[&<>"\\]/g)?.length ?? 0);

/** Whether these are only what a subscription has added, and nothing of a sender's. */
export function isPublishHeader([first, second]: MqHeader[]): boolean {
  if (!first || second) return false;
  return first.version === 1
    ? first.pairs[0]?.[0] === 'MQPSCommand'
    : first.folders.every((folder) => folder.startsWith('<psc>'));
}
