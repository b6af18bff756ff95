import { linkQueueName } from '../api/values/names.ts';
import type { Destination } from './destination.ts';

export const foreignBusOf = ({ record }: Destination) =>
  record.name.slice(linkQueueName('').length);
export const remoteBusOf = (link: Destination) =>
  link.record.settings.remoteBus ?? foreignBusOf(link);
export const knownAsOf = ({ bus, record }: Destination) => record.settings.knownAs ?? bus.name;
