// Shows the text that was read in an attachment, with a search's matches marked, and copies it.

import { useEffect, useRef } from 'preact/hooks';
import type { PageText } from '../api';
import { Icon } from '../controls';
import { useEngine } from '../state/engine';
import { t } from '../strings';
import { copyTextOf } from './copy';
import type { MatchedLine, ReadText } from './text';

export function PictureText({ pages, matched }: ReadText) {
  const { say } = useEngine();
  const element = useRef<HTMLPreElement>(null);
  const withText = pages.filter(({ text }) => text);
  const failure = pages.at(-1)?.failure;

  useEffect(() => {
    const mark = element.current?.querySelector('mark');
    element.current?.scrollTo(0, mark ? mark.offsetTop - element.current.clientHeight / 3 : 0);
  }, [pages[0]?.text, matched[0]?.page, matched[0]?.index]);

  function copy() {
    say(t(copyTextOf(element.current!) ? 'text-copied' : 'copy-by-hand'));
  }

  if (withText.length === 0 && !failure) return null;
  return (
    <section class="picture-text">
      {withText.length > 0 && (
        <>
          <header>
            <h3>{t('text')}</h3>
            <button class="link" onClick={copy}>
              <Icon name="copy" />
              {t('text-copy')}
            </button>
          </header>
          <pre ref={element} tabIndex={0} role="group" aria-label={t('text')}>
            {withText.flatMap((page, position) => [
              position > 0 && '\n\n',
              markedText(page, matched),
            ])}
          </pre>
          {withText.some(({ regions }) => regions.length > 0) && <small>{t('text-caveat')}</small>}
        </>
      )}
      {failure && <small>{t('text-failed', { cause: failure })}</small>}
    </section>
  );
}

function markedText({ page, text }: PageText, matched: MatchedLine[]) {
  const marked = new Set(matched.filter((line) => line.page === page).map(({ index }) => index));
  if (marked.size === 0) return text;
  return text
    .split('\n')
    .flatMap((line, index) => [index > 0 && '\n', marked.has(index) ? <mark>{line}</mark> : line]);
}

/** Frames the matched lines on an image whose top left corner is at `left` and `top`. */
export function LineFrames(props: {
  lines: MatchedLine[];
  left: number;
  top: number;
  scale: number;
}) {
  const { lines, left, top, scale } = props;
  return (
    <>
      {lines.map(({ index, region }) => {
        if (!region) return null;
        const [x, y, width, height] = region;
        const style = {
          left: `${left + x * scale}px`,
          top: `${top + y * scale}px`,
          width: `${width * scale}px`,
          height: `${height * scale}px`,
        };
        return <div key={index} class="line-frame" style={style} />;
      })}
    </>
  );
}
