interface Body {
  body?: string;
  bodyBase64?: string;
}

export const bytesOfBody = ({ body, bodyBase64 = '' }: Body) =>
  body === undefined ? Buffer.from(bodyBase64, 'base64') : Buffer.from(body);

export const base64OfBody = ({ body = '', bodyBase64 }: Body) =>
  bodyBase64 ?? Buffer.from(body).toString('base64');
