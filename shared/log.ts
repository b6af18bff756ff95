export function causesOf(cause: unknown): string[] {
  const causes: string[] = [];
  for (let error = cause; error instanceof Error; error = error.cause)
    causes.push(error.stack ?? error.message);
  return causes;
}

/** One line of JSON, so that a user's text in an error cannot pass for another entry. */
export function warn(message: string, cause?: unknown): void {
  console.error(
    JSON.stringify({ level: 'WARN', time: new Date(), message, causes: causesOf(cause) }),
  );
}
