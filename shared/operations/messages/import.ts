import * as z from 'zod/mini';
import { importAnswer } from '../../api/schemas/transports.ts';
import { refuseUnfit } from '../../api/values/properties.ts';
import { limits } from '../../limits.ts';
import { importArrivals, importRecord } from '../../messaging/inbound/import.ts';
import { fields, name, prepared } from '../../validation/fields.ts';
import { operation } from '../operation.ts';

const ON_A_TRANSPORT = fields({ bus: name, transport: name });

/** Its message is validated once the caller is known to be a sender wherever it would go. */
const arrival = fields({ key: z.string(), message: z.record(z.string(), z.unknown()) });

const attribute = z.object({
  stringValue: z.nullish(z.string()),
  binaryValue: z.nullish(z.string()),
});

export const importOperations = {
  importEvents: operation({
    name: 'importEvents',
    summary: 'Import CloudEvents, in structured, batch or binary mode',
    params: ON_A_TRANSPORT,
    access: 'senderSomewhere',
    input: fields({ arrivals: z.array(arrival).check(z.maxLength(limits.importedEvents)) }),
    output: importAnswer,
    audit: false,
    async run({ broker, caller, params, input: { arrivals } }) {
      if (arrivals.length > 0)
        await importArrivals(broker, caller, params.bus, params.transport, arrivals);
      return { imported: arrivals.length };
    },
  }),
  importRecord: operation({
    name: 'importRecord',
    summary: "Import a record of a transport's SQS queue",
    params: ON_A_TRANSPORT,
    access: 'deploymentAdmin',
    input: fields({
      messageId: z.string(),
      body: z.string(),
      attributes: z.optional(z.object({ MessageGroupId: z.optional(z.string()) })),
      messageAttributes: z.optional(prepared(refuseUnfit, z.record(z.string(), attribute))),
    }),
    audit: false,
    run: ({ broker, caller, params, input }) =>
      importRecord(broker, caller, params.bus, params.transport, input),
  }),
};
