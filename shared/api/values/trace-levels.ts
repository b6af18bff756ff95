/** In ascending order. A stored message keeps its level's index. */
export const traceLevels = ['off', 'on', 'body'] as const;
