// Shows one original, fitted or zoomed. Two stages share one view, so that they move together.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { Empty, IconButton, useKeys } from '../controls';
import { Undrawable, useThumbnail } from '../gallery/cells';
import { noteLine } from '../gallery/wording';
import { whyUnread } from '../state/engine';
import { useSize } from '../state/size';
import { formatPercent, t } from '../strings';
import { Pager } from './Pager';
import { usePicture } from './picture';
import { LineFrames } from './PictureText';
import type { MatchedLine } from './text';

/** `zoom` 1 is fitted. `x` and `y` are the point of the picture in the middle, from 0 to 1. */
export type View = { zoom: number; x: number; y: number };
export const FITTED: View = { zoom: 1, x: 0.5, y: 0.5 };

const MAX_SCALE = 8;
const ZOOM_STEP = 1.5;
const PAN_STEP = 80;

interface Props {
  attachment: Attachment;
  /** The one that it is compared with. Both are fitted alike, so that they have the same scale. */
  other: Attachment | null;
  /** The lines of its text that a search has matched. */
  matched?: MatchedLine[];
  view: View;
  onView(view: View): void;
  /** Whether it has the zoom controls and the keys. */
  leads: boolean;
}

export function Stage({ attachment, other, matched = [], view, onView, leads }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const box = useSize(element);
  const [page, setPage] = useState(1);
  const matchedPage = matched[0]?.page;
  useEffect(() => {
    if (matchedPage) setPage(matchedPage);
  }, [matchedPage]);
  const { loaded, retry } = usePicture(attachment, page);
  const thumbnail = useThumbnail(attachment);
  const [drawn, setDrawn] = useState({ width: 0, height: 0 });
  const [broken, setBroken] = useState<string | null>(null);
  const original = loaded?.url === broken ? null : loaded?.url;
  const url = loaded?.failure ? null : (original ?? thumbnail);

  const natural = attachment.width ? attachment : drawn;
  const widest = Math.max(natural.width, other?.width ?? 0);
  const tallest = Math.max(natural.height, other?.height ?? 0);
  const fit = Math.min(box.width / widest, box.height / tallest, 1) || 1;
  const scale = fit * view.zoom;
  const [width, height] = [natural.width * scale, natural.height * scale];
  const x = keepCovering(view.x, width, box.width);
  const y = keepCovering(view.y, height, box.height);

  const pan = (dx: number, dy: number) =>
    onView({ ...view, x: x + dx / width, y: y + dy / height });

  /** Keeps still what is under `pointer`. */
  function zoomBy(factor: number, pointer?: MouseEvent) {
    const zoom = Math.min(Math.max(view.zoom * factor, 1), MAX_SCALE / fit);
    const frame = element.current!.getBoundingClientRect();
    const dx = pointer ? pointer.clientX - frame.left - box.width / 2 : 0;
    const dy = pointer ? pointer.clientY - frame.top - box.height / 2 : 0;
    const share = 1 - view.zoom / zoom;
    onView({ zoom, x: x + (dx / width) * share, y: y + (dy / height) * share });
  }
  const toggleZoom = (pointer?: MouseEvent) => zoomBy(view.zoom > 1 ? 0 : 1 / fit, pointer);

  function turnPage(next: number) {
    setPage(next);
    onView({ ...view, y: 0 });
  }

  useKeys(({ key, shiftKey }) => {
    const actions: Record<string, false | (() => void)> = {
      '+': () => zoomBy(ZOOM_STEP),
      '=': () => zoomBy(ZOOM_STEP),
      '-': () => zoomBy(1 / ZOOM_STEP),
      '0': () => zoomBy(0),
      '1': () => zoomBy(1 / scale),
      ArrowUp: view.zoom > 1 && (() => pan(0, -PAN_STEP)),
      ArrowDown: view.zoom > 1 && (() => pan(0, PAN_STEP)),
      ArrowLeft: shiftKey && (() => pan(-PAN_STEP, 0)),
      ArrowRight: shiftKey && (() => pan(PAN_STEP, 0)),
    };
    const action = leads && width > 0 && actions[key];
    if (action) action();
    return Boolean(action);
  });

  function onWheel(event: WheelEvent) {
    event.preventDefault();
    // A pinch on a trackpad arrives as Ctrl and the wheel.
    if (event.ctrlKey || event.metaKey)
      zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
    else pan(event.deltaX, event.deltaY);
  }

  const [left, top] = [box.width / 2 - x * width, box.height / 2 - y * height];
  return (
    <div ref={element} class={`stage ${view.zoom > 1 ? 'zoomed' : ''}`}>
      {loaded?.failure ? (
        <Empty icon="alert" title={t('not-shown')} hint={whyUnread(loaded.failure)}>
          <button class="button" onClick={retry}>
            {t('try-again')}
          </button>
        </Empty>
      ) : (
        url === null && loaded && <Undrawable attachment={attachment} />
      )}
      {url && (
        <img
          src={url}
          alt={noteLine(attachment) || attachment.id}
          class={scale > 2 && original ? 'pixels' : ''}
          aria-busy={loaded?.page !== page}
          style={`left:${left}px;top:${top}px;width:${width}px;height:${height}px`}
          draggable={false}
          onLoad={({ currentTarget: image }) =>
            setDrawn({ width: image.naturalWidth, height: image.naturalHeight })
          }
          onError={() => setBroken(url)}
          onWheel={onWheel}
          onDblClick={toggleZoom}
          onPointerDown={({ currentTarget, pointerId }) =>
            currentTarget.setPointerCapture(pointerId)
          }
          onPointerMove={(event) => event.buttons === 1 && pan(-event.movementX, -event.movementY)}
        />
      )}
      {original && attachment.pages === null && (
        <LineFrames lines={matched} left={left} top={top} scale={scale} />
      )}
      {other && <b class="id">{attachment.id}</b>}
      {attachment.pages !== null && attachment.pages > 1 && (
        <Pager page={page} pages={attachment.pages} hasKeys={leads} onTurn={turnPage} />
      )}
      {url && !original && <small class="zoom">{t(loaded ? 'only-thumbnail' : 'loading')}</small>}
      {leads && original && (
        <div class="zoom">
          <IconButton icon="dash" label={t('zoom-out')} onClick={() => zoomBy(1 / ZOOM_STEP)} />
          <button title={t('zoom-toggle')} onClick={() => toggleZoom()}>
            {formatPercent(scale)}
          </button>
          <IconButton icon="plus" label={t('zoom-in')} onClick={() => zoomBy(ZOOM_STEP)} />
        </div>
      )}
    </div>
  );
}

/** Centres a picture that is smaller than the room, and keeps a larger one's edges outside it. */
function keepCovering(centre: number, length: number, room: number) {
  const half = Math.min(room / length / 2, 0.5) || 0.5;
  return Math.min(Math.max(centre, half), 1 - half);
}
