// The chart of rates, as SVG.
import { CLIENT_NAMES, type ClientName } from './clients';
import { rounded, type Result } from './tables';

const WIDTH = 820;
const MARGIN = 16;
const BARS_X = 300;
const BAR_WIDTH_MAX = 420;
const ROW_HEIGHT = 15;
const CASE_GAP = 12;
const HEADER_HEIGHT = 60;

const colourOf = (client: ClientName) => (client === 'rdkafka-shim' ? '#0b6bcb' : '#a3adb8');

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}"${attributes}>${escaped}</text>`;
}

/** A group of bars for each case that has a target for its rate, scaled to its fastest client. */
export function drawChart(results: Result[]): string {
  const shapes: string[] = [];
  let y = HEADER_HEIGHT;
  for (const { benchCase, figures } of results) {
    if (!benchCase.targets.some(({ measure }) => measure.startsWith('rate'))) continue;
    const bars = CLIENT_NAMES.flatMap((client) => {
      const rate = figures[client]?.rate;
      return rate ? [{ client, rate }] : [];
    });
    if (bars.length === 0) continue;
    const rateMax = Math.max(...bars.map(({ rate }) => rate));
    shapes.push(text(MARGIN, y + 10, benchCase.title, ' font-weight="bold"'));
    for (const { client, rate } of bars) {
      const width = Math.max(1, Math.round((rate / rateMax) * BAR_WIDTH_MAX));
      shapes.push(
        text(BARS_X - 6, y + 10, client, ' text-anchor="end"'),
        `<rect x="${BARS_X}" y="${y}" width="${width}" height="12" fill="${colourOf(client)}"/>`,
        text(BARS_X + width + 6, y + 10, rounded(rate)),
      );
      y += ROW_HEIGHT;
    }
    y += CASE_GAP;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" font-family="sans-serif" font-size="11" fill="#1f2328">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(MARGIN, 26, 'Messages a second', ' font-size="16" font-weight="bold"'),
    text(MARGIN, 43, 'Longer is better. Each case is scaled to its fastest client.'),
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
