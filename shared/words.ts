/** "1 message", "2 messages". */
export const counted = (count: number, noun: string, digits = String(count)) =>
  `${digits} ${noun}${count === 1 ? '' : 's'}`;
