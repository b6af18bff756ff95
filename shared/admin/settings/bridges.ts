import type { BridgeSettings, BridgeView } from '../../api/schemas/bridges.ts';
import { parseTopicPattern, topicLevels } from '../../api/values/topic-syntax.ts';
import { destinationNotFound } from '../../catalog/destination-records.ts';
import { findNamed, findOwn } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { invalid } from '../../errors.ts';
import { compileFilter } from '../../messaging/messages/filter.ts';
import { partsOf } from './parts.ts';

export const bridges = partsOf<BridgeSettings, BridgeView>({
  field: 'bridges',
  async check(broker, bus, bridge) {
    const { topic, selector, targetTopic } = bridge.settings;
    async function end(field: 'source' | 'target', topicField: 'topic' | 'targetTopic') {
      const name = bridge.settings[field];
      if (!name) throw invalid(`${field}: Expected the name of a destination.`);
      // Only a target may be an alias: a bridge copies what its source stores.
      const record = (await (field === 'source' ? findOwn : findNamed)(broker, bus, name))?.record;
      if (!record)
        throw (await destinationNotFound(broker, bus, name)).prefixed(
          `${field}: `,
          'InvalidRequest',
        );
      if (record.type === 'topicSpace') return syntaxOf({ record });
      if (field === 'source' && record.type !== 'queue')
        throw invalid('source: Expected a queue or a topic space itself.');
      if (record.type === 'link') return undefined;
      if (bridge.settings[topicField] !== undefined)
        throw invalid(`${topicField}: A queue has no topics.`);
      return undefined;
    }
    const [from, to] = [await end('source', 'topic'), await end('target', 'targetTopic')];
    compileFilter({ selector });
    if (from) parseTopicPattern(from, topic);
    if (to && (targetTopic !== undefined || from !== to)) topicLevels(to, targetTopic);
    if (bridge.settings.source === bridge.settings.target && targetTopic === undefined) {
      throw invalid('target: A bridge cannot lead back to its own source.');
    }
    return bridge;
  },
  view: ({ name, settings }) => ({ name, ...settings }),
});
