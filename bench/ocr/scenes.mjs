// The HTML of the test pictures. Each line of text is one `.line`, so that its words and its place are known.

const PROPORTIONAL = ['DejaVu Sans', 'Noto Sans CJK SC', 'DejaVu Serif', 'Noto Serif CJK SC'];
const MONOSPACED = ['DejaVu Sans Mono', 'Noto Sans Mono CJK SC'];
const THEMES = {
  light: {
    paper: '#fff',
    pane: '#f0f1f4',
    ink: '#1f2328',
    faint: '#6e7781',
    red: '#cf222e',
    blue: '#0550ae',
  },
  dark: {
    paper: '#1e1e1e',
    pane: '#2b2d31',
    ink: '#d4d4d4',
    faint: '#8b949e',
    red: '#f47067',
    blue: '#6cb6ff',
  },
};

const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const box = (style, content) => `<div style="${style}">${content}</div>`;
const line = (text, style = '') => `<div class="line" style="${style}">${escape(text)}</div>`;
const row = (style, content) => box(`display:flex;gap:32px;padding:8px 16px;${style}`, content);

function menu({ words, language, colors }) {
  return row(
    `background:${colors.pane}`,
    times(4, () => line(words.label(language))),
  );
}

function sidebar({ words, language, colors }) {
  const entries = times(4 + words.below(5), () => line(words.label(language), 'margin:11px 0'));
  return box(`flex:0 0 190px;padding:0 16px;background:${colors.pane}`, entries);
}

function section({ words, language, colors }) {
  const heading = line(words.label(language), 'font-size:1.8em;font-weight:bold;margin:18px 0 8px');
  const link = line(words.label(language), `color:${colors.blue};text-decoration:underline`);
  return heading + times(3, () => line(words.sentence(language))) + link;
}

function page(scene) {
  const sections = times(scene.sections ?? 2, () => section(scene));
  const article = box('flex:1;min-width:0;max-width:720px', sections);
  return menu(scene) + box('display:flex;gap:32px', sidebar(scene) + article);
}

function dialog(scene) {
  const { words, language, colors } = scene;
  const kind = words.pick(['TypeError', 'Error 0x80070005', 'ENOENT', 'HTTP 503', 'Warning']);
  const title = line(`${kind}: ${words.label(language)}`, `font-weight:bold;color:${colors.red}`);
  const message = times(3, () => line(words.sentence(language), 'margin:6px 0'));
  const button = () =>
    box(
      'padding:6px 14px;border-radius:6px;background:#0969da;color:#fff',
      line(words.label(language)),
    );
  const frame = `width:520px;margin:90px auto;padding:24px;border:1px solid ${colors.faint};background:${colors.pane}`;
  return menu(scene) + box(frame, title + message + row('justify-content:end', times(2, button)));
}

function terminal({ words, language, colors, monospaced }) {
  const command = () =>
    line(
      `$ ${words.pick(['cargo test', 'git diff', 'npx tsc', 'grep -rn TODO'])} ${words.path()}`,
      `color:${colors.blue}`,
    ) +
    line(`error[E0${100 + words.below(700)}]: ${words.sentence(language)}`, `color:${colors.red}`) +
    line(`  --> ${words.path()}:${words.below(400)}:${words.below(80)}`, `color:${colors.faint}`) +
    words
      .code(2)
      .map((text) => line(text))
      .join('');
  return box(`padding:8px;line-height:1.25;font-family:${monospaced}`, times(3, command));
}

function editor(scene) {
  const { words, language, colors, monospaced } = scene;
  const lines = words.code(scene.codeLines ?? 20).map((text, index) => {
    const hasChinese = language === 'zh' && index % 4 === 0;
    const shown = hasChinese ? `${text.match(/^ */)[0]}// ${words.sentence(language)}` : text;
    const isComment = shown.trimStart().startsWith('//');
    const color = isComment ? colors.faint : words.pick([colors.ink, colors.ink, colors.blue]);
    return line(shown, `min-height:1.4em;color:${color}`).replace('"line"', '"line code"');
  });
  const code = box(`flex:1;min-width:0;line-height:1.4;font-family:${monospaced}`, lines.join(''));
  return menu(scene) + box('display:flex;gap:32px', sidebar(scene) + code);
}

export const SCENES = { page, terminal, dialog, editor };

/** Returns a whole document that shows one of `SCENES`. */
export function sceneHtml(words, { kind, theme, ...options }) {
  const colors = THEMES[theme];
  const monospaced = `'${words.pick(MONOSPACED)}','Noto Sans CJK SC'`;
  const font = `${12 + words.below(5)}px/1.5 '${words.pick(PROPORTIONAL)}','Noto Sans CJK SC'`;
  return `<!doctype html><html lang="zh-CN"><style>.line{white-space:pre}</style>
    <body style="margin:0;overflow-x:hidden;font:${font};background:${colors.paper};color:${colors.ink}">
    ${SCENES[kind]({ words, colors, monospaced, ...options })}`;
}
