// Shows one original, fitted or zoomed. Two stages share one view, so that they move together.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { IconButton, useKeys } from '../controls';
import { Undrawable, useThumbnail } from '../gallery/cells';
import { isPdf, noteLine } from '../gallery/wording';
import { useEngine } from '../state/engine';
import { useSize } from '../state/size';
import { dataUrl } from '../state/thumbnails';
import { formatPercent, t } from '../strings';
import { originalOf } from '../transport';

/** `zoom` 1 is fitted. `x` and `y` are the point of the picture in the middle, from 0 to 1. */
export type View = { zoom: number; x: number; y: number };
export const FITTED: View = { zoom: 1, x: 0.5, y: 0.5 };

const MAX_SCALE = 8;
const ZOOM_STEP = 1.5;
const PAN_STEP = 80;
/** Holding an arrow key passes over many pictures, of megabytes each. */
const LOAD_AFTER_MS = 60;

interface Props {
  attachment: Attachment;
  view: View;
  onView(view: View): void;
  /** Whether it has the zoom controls and the keys. */
  leads: boolean;
  labelled: boolean;
}

export function Stage({ attachment, view, onView, leads, labelled }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const box = useSize(element);
  const [original, thumbnail] = [useOriginal(attachment), useThumbnail(attachment)];
  const [drawn, setDrawn] = useState({ width: 0, height: 0 });
  const [broken, setBroken] = useState<string | null>(null);
  const url = original && original !== broken ? original : thumbnail;

  const natural = attachment.width ? attachment : drawn;
  const fit = Math.min(box.width / natural.width, box.height / natural.height, 1) || 1;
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
  const toggleZoom = (pointer?: MouseEvent) =>
    zoomBy(view.zoom > 1 ? 0 : Math.max(1 / fit, 2), pointer);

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
      {url === null && original !== undefined && <Undrawable attachment={attachment} />}
      {url && (
        <img
          src={url}
          alt={noteLine(attachment) || attachment.id}
          class={scale > 2 && url === original ? 'pixels' : ''}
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
      {labelled && <b class="id">{attachment.id}</b>}
      {leads && url && (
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

/** Undefined while it is on its way, null if the browser is not to draw it. The caller is keyed by the attachment. */
function useOriginal(attachment: Attachment) {
  const { transport, running } = useEngine();
  const [url, setUrl] = useState<string | null | undefined>(
    isPdf(attachment) || attachment.defect ? null : undefined,
  );
  useEffect(() => {
    if (url !== undefined) return;
    const load = () => transport.call(originalOf(attachment)).then(dataUrl, () => null);
    const timer = setTimeout(() => load().then(setUrl), LOAD_AFTER_MS);
    return () => clearTimeout(timer);
  }, [running]);
  return url;
}
