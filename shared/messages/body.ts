export const bytesOfBody = ({ body, bodyBase64 = '' }: { body?: string; bodyBase64?: string }) =>
  body === undefined ? Buffer.from(bodyBase64, 'base64') : Buffer.from(body);
