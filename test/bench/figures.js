export const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];

export const rounded = (figure) => figure.toLocaleString('en', { maximumSignificantDigits: 3 });

export function report(name, unit, figures, remark = '') {
  const range = `(${rounded(Math.min(...figures))} to ${rounded(Math.max(...figures))})`;
  console.log(
    `${name.padEnd(64)}${rounded(median(figures)).padStart(10)} ${unit}  ${range}  ${remark}`,
  );
}

export async function millisecondsOf(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Measures each in turn, round after round, so that a machine whose speed drifts treats them alike. */
export async function inRounds(rounds, measures) {
  const figures = Object.fromEntries(Object.keys(measures).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, measure] of Object.entries(measures)) figures[name].push(await measure());
  return figures;
}

/** The median of the rounds' own ratios. */
export const ratio = (figures, others) =>
  median(figures.map((figure, round) => figure / others[round])).toFixed(2);
