// Whether this checkout, with its defaults, has fallen behind the baseline.
import { BASELINE, OURS } from './clients';
import type { Figure, FiguresByClient } from './figures';
import type { Result } from './results';

// Every round can be a little worse by chance, in one comparison of a few dozen.
const TOLERANCE = 0.05;

export interface Comparison {
  figure: Figure;
  /** Our median over the baseline's. */
  ratio: number;
  /** The same ratio within each round. */
  roundRatios: number[];
  /** Worse by more than the tolerance, and worse in every round. */
  isBehind: boolean;
}

/** One comparison for each figure that the case compares. None without a baseline. */
export function compareWithBaseline({ benchCase, figures, rounds }: Result): Comparison[] {
  return benchCase.compared.flatMap((figure) => {
    const ratioIn = (of: FiguresByClient) =>
      (of[OURS]?.[figure] ?? NaN) / (of[BASELINE]?.[figure] ?? NaN);
    const lossAt = (ratio: number) => (figure === 'rate' ? 1 - ratio : ratio - 1);
    const ratio = ratioIn(figures);
    if (Number.isNaN(ratio)) return [];
    const roundRatios = rounds.map(ratioIn).filter((each) => !Number.isNaN(each));
    const isBehind = lossAt(ratio) > TOLERANCE && roundRatios.every((each) => lossAt(each) > 0);
    return { figure, ratio, roundRatios, isBehind };
  });
}
