import { randomUUID } from 'node:crypto';
import { CreateBucketCommand, PutBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { S3Blobs } from '../../shared/adapters/aws/s3-blobs.ts';
import { clientOptions } from '../rig/environment.js';
import { rig } from '../support/behaviour.js';
import { inProcess, intercepted } from '../support/in-process.js';
import { noise } from '../support/random.js';

async function versionedBlobs() {
  const Bucket = `restore-${randomUUID()}`;
  const options = { ...clientOptions(rig.localStack), forcePathStyle: true };
  const s3 = new S3Client(options);
  await s3.send(new CreateBucketCommand({ Bucket }));
  const VersioningConfiguration = { Status: 'Enabled' };
  await s3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration }));
  return new S3Blobs(Bucket, options);
}

test('a table that still has a message finds its payload, though S3 has deleted it', async ({
  onTestFinished,
}) => {
  const blobs = await versionedBlobs();
  const ids = [];
  const watched = intercepted(blobs, (name, call, [id]) => {
    if (name === 'put') ids.push(id);
    return call();
  });
  const queue = await (await inProcess(onTestFinished)).handler({ blobs: watched }).queue();
  const large = [1, 9].map((priority) => ({
    priority,
    bodyBase64: noise(40_000).toString('base64'),
  }));
  await queue.send(large);
  expect(ids).toHaveLength(1);
  // Twice, as after an earlier restore.
  for (const id of [...ids, ...ids]) await blobs.delete(id);

  for (const message of large.toReversed())
    expect(await queue.receive({ autoAck: true })).toMatchObject([message]);
  expect((await queue.stats()).discarded).toEqual({});
});

test('a payload that never was is missing, with or without a delete marker', async () => {
  const blobs = await versionedBlobs();
  const id = noise(16).toString('hex');
  expect(await blobs.get(id, 0, 1)).toBeUndefined();
  await blobs.delete(id);
  expect(await blobs.get(id, 0, 1)).toBeUndefined();
});
