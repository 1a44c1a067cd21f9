// The charts, as SVG.
import { BASELINE, CONTENDERS, isCheckout, OURS, TUNED, type Contender } from './clients';
import type { Figures } from './figures';
import { fellBehind } from './measures';
import type { Result } from './results';
import { rounded } from './tables';

const WIDTH = 820;
const MARGIN = 16;
const BARS_X = 340;
const BAR_WIDTH_MAX = 380;
const ROW_HEIGHT = 15;
const CASE_GAP = 12;
const HEADER_HEIGHT = 60;

const LABELS: Partial<Record<Contender, string>> = {
  [TUNED]: `${OURS}, tuned`,
  bun: `${OURS} on Bun`,
  deno: `${OURS} on Deno`,
  confluent: "Confluent's client",
  platformatic: '@platformatic/kafka',
  kafkajs: 'KafkaJS',
};

interface Bar {
  length: number;
  /** The length of a paler bar behind the first. */
  paleLength?: number;
  caption: string;
}

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}"${attributes}>${escaped}</text>`;
}

function rectangle(y: number, width: number, client: Contender, opacity: number): string {
  const colour = isCheckout(client) ? '#0b6bcb' : '#8793a0';
  return `<rect x="${BARS_X}" y="${y}" width="${width}" height="12" fill="${colour}" opacity="${opacity}"/>`;
}

/** A group of bars for each case, scaled to its longest. */
function drawBars(
  title: string,
  subtitle: string,
  results: Result[],
  barOf: (figures: Figures) => Bar,
): string {
  const shapes: string[] = [];
  let y = HEADER_HEIGHT;
  for (const { benchCase, figures } of results) {
    const bars = CONTENDERS.flatMap((client) => {
      const own = figures[client];
      return own && client !== BASELINE ? [{ client, paleLength: 0, ...barOf(own) }] : [];
    });
    if (bars.length === 0) continue;
    const longest = Math.max(...bars.flatMap(({ length, paleLength }) => [length, paleLength]));
    const widthOf = (length: number) =>
      length > 0 ? Math.ceil((length / longest) * BAR_WIDTH_MAX) : 0;
    shapes.push(text(MARGIN, y + 10, benchCase.title, ' font-weight="bold"'));
    for (const { client, length, paleLength, caption } of bars) {
      if (paleLength > 0) shapes.push(rectangle(y, widthOf(paleLength), client, 0.35));
      shapes.push(
        text(BARS_X - 6, y + 10, LABELS[client] ?? client, ' text-anchor="end"'),
        rectangle(y, widthOf(length), client, 1),
        text(BARS_X + widthOf(Math.max(length, paleLength)) + 6, y + 10, caption),
      );
      y += ROW_HEIGHT;
    }
    y += CASE_GAP;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" font-family="sans-serif" font-size="11" fill="#1f2328">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(MARGIN, 26, title, ' font-size="16" font-weight="bold"'),
    text(MARGIN, 43, subtitle),
    ...shapes,
    '</svg>\n',
  ].join('\n');
}

/** The cases that report a rate beside a peer. */
export function drawRates(results: Result[]): string {
  return drawBars(
    'Messages a second',
    'Longer is better. Each case is scaled to its fastest client.',
    results.filter(
      ({ benchCase: { peers, measures } }) =>
        peers.length > 0 && measures.some(({ label }) => label.startsWith('rate')),
    ),
    ({ rate }) => ({ length: rate, caption: rounded(rate) }),
  );
}

/** Takes the HTTP cases. */
export function drawSendCosts(results: Result[]): string {
  return drawBars(
    'What a message costs an HTTP service',
    'Microseconds of CPU, on the event loop (dark) and in the whole process (pale). Shorter is better.',
    results,
    (figures) => {
      if (fellBehind(figures)) return { length: 0, caption: 'Fell behind' };
      const { loopMicroseconds: length, processMicroseconds: paleLength } = figures;
      return { length, paleLength, caption: `${rounded(length)}; ${rounded(paleLength)}` };
    },
  );
}
