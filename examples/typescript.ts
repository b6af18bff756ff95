// Sends, receives and acknowledges one message. Needs BUSWAY_URL and BUSWAY_API_KEY.
import { Busway } from 'busway';

const busway = new Busway();
const queue = busway.queue('example.typescript');

await queue.put();
await queue.send({ body: 'order 4711', properties: { region: 'EU' } });
for (const message of await queue.receive({ selector: "region = 'EU'", waitMs: 5000 })) {
  console.log(message.text());
  await message.acknowledge();
}
await busway.close();
