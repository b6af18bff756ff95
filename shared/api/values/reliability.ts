/** In ascending order. A stored message keeps its level's index. */
export const reliabilities = [
  'BEST_EFFORT_NONPERSISTENT',
  'EXPRESS_NONPERSISTENT',
  'RELIABLE_NONPERSISTENT',
  'RELIABLE_PERSISTENT',
  'ASSURED_PERSISTENT',
] as const;

export type Reliability = (typeof reliabilities)[number];

export const levelOf = (reliability: Reliability) => reliabilities.indexOf(reliability);

export const BEST_EFFORT = levelOf('BEST_EFFORT_NONPERSISTENT');
export const ASSURED = levelOf('ASSURED_PERSISTENT');

export const isPersistent = (level: number) => level >= levelOf('RELIABLE_PERSISTENT');
