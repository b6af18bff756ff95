import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { signerFor } from '../../client/credentials.ts';
import { rig } from '../support/behaviour.js';

// The emulator verifies no signature, so botocore signs the same request. Nothing is sent.
const BOTOCORE = `
import json, sys
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
given = json.load(sys.stdin)
request = AWSRequest(method='POST', url=given['url'], headers=given['headers'], data=given['body'].encode())
request.context['timestamp'] = given['headers']['x-amz-date']
auth = SigV4Auth(Credentials('id', 'secret', 'session'), 'execute-api', 'eu-west-1')
print(auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request))`;

test("the client's SigV4 signature is botocore's", async () => {
  const origin = 'https://api.execute-api.eu-west-1.invalid';
  const url = new URL(
    `${origin}/v1/buses/default/destinations/caf%C3%A9%20~2F/messages/raw?type=a%20%2B%20b&priority=1`,
  );
  const credentials = { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'session' };
  const body = '{"naïve": true}';
  const request = { method: 'POST', url, headers: { 'content-type': 'application/json' }, body };
  const { authorization, ...headers } = await signerFor(origin, { iam: { credentials } })(request);
  const input = JSON.stringify({ url, headers, body });
  const signature = execFileSync(join(rig.pythonBin, 'python'), ['-c', BOTOCORE], { input })
    .toString()
    .trim();
  expect(authorization).toMatch(
    new RegExp(`/eu-west-1/execute-api/aws4_request, .*Signature=${signature}$`),
  );
});
