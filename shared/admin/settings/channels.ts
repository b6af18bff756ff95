import type { ChannelSettings, ChannelView } from '../../api/schemas/channels.ts';
import { channelDefaults } from '../../messaging/enqueue/channel-log.ts';
import { partsOf } from './parts.ts';

export const channels = partsOf<ChannelSettings, ChannelView>({
  field: 'channels',
  check: async (_broker, _bus, channel) => channel,
  view: ({ name, settings }) => ({ name, ...channelDefaults, ...settings }),
});
