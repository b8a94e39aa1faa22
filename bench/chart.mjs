// Draws groups of horizontal bars as SVG, two groups to a row.

const PANEL_WIDTH = 480;
const NAME_WIDTH = 195;
const BAR_WIDTH = 200;
const ROW_HEIGHT = 22;
const MARGIN = 20;

const text = (x, y, words, attributes = '') =>
  `<text x="${x}" y="${y}" ${attributes}>${words.replace(/[&<]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`;

/** A group is `{ name, bars, full, line }`: `full` is the value of a whole bar, and `line` one to mark. A bar is `{ name, value, label, ours }`. */
export function chart({ title, groups }) {
  const panelHeight = (2 + Math.max(...groups.map(({ bars }) => bars.length))) * ROW_HEIGHT;
  const top = MARGIN + 2 * ROW_HEIGHT;
  const [width, height] = [
    2 * PANEL_WIDTH + MARGIN,
    top + Math.ceil(groups.length / 2) * panelHeight,
  ];
  const place = (index) =>
    `translate(${MARGIN + (index % 2) * PANEL_WIDTH} ${top + (index >> 1) * panelHeight})`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(MARGIN, MARGIN + 8, title, 'font-size="15" font-weight="bold"'),
    ...groups.flatMap((group, index) => [
      `<g transform="${place(index)}">`,
      ...panel(group),
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n');
}

function panel({ name, bars, line, full = Math.max(...bars.map(({ value }) => value)) }) {
  const scale = (value) => Math.max(1, Math.round((value / full) * BAR_WIDTH));
  const rows = bars.flatMap((bar, index) => {
    const y = (index + 1) * ROW_HEIGHT;
    return [
      text(0, y, bar.name),
      `<rect x="${NAME_WIDTH}" y="${y - 12}" width="${scale(bar.value)}" height="15" fill="${bar.ours ? '#1f6feb' : '#9aa4af'}"/>`,
      text(NAME_WIDTH + BAR_WIDTH + 8, y, bar.label),
    ];
  });
  const mark = line
    ? [
        `<path d="M${NAME_WIDTH + scale(line)} 6v${bars.length * ROW_HEIGHT}" stroke="#1f2328" stroke-dasharray="3"/>`,
      ]
    : [];
  return [text(0, 0, name, 'font-weight="bold"'), ...rows, ...mark];
}
