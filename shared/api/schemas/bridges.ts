import * as z from 'zod/mini';
import { described, editable, name, optional, topicText } from '../../validation/fields.ts';

const bridgeSettings = {
  source: described('A queue or a topic space.', name),
  topic: optional('From a topic space: a pattern. Default: every topic.', topicText),
  selector: optional('Only messages that match this JMS selector.', z.string()),
  target: described('A queue or a topic space.', name),
  targetTopic: optional("To a topic space: the copies' topic. Default: their own.", topicText),
};

export const bridgeView = z.object({ name: z.string(), ...bridgeSettings });
export const bridgeEdit = editable(bridgeSettings, bridgeView);

export type BridgeView = z.output<typeof bridgeView>;
export type BridgeSettings = Omit<BridgeView, 'name'>;
