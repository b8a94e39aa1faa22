// A close look at one attachment, or at two side by side.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { Dialog, Icon, IconButton, useKeys } from '../controls';
import { AttachmentActions, useSave } from '../controls/AttachmentActions';
import { titleOf } from '../gallery/sections';
import type { Choices } from '../state/choices';
import { useHome } from '../state/conversations';
import { useEngine } from '../state/engine';
import { isSame, keyOf } from '../state/thumbnails';
import { t } from '../strings';
import { Toast } from '../Toast';
import { copyTextOf } from './copy';
import { useCurrent } from './current';
import { Facts } from './Facts';
import { PictureText } from './PictureText';
import { FITTED, Stage } from './Stage';
import { useText } from './text';

interface Props {
  attachment: Attachment;
  /** What the arrow keys go through. */
  all: Attachment[];
  choices: Choices;
  /** The conversation that is shown. */
  here: string;
  onShow(attachment: Attachment): void;
  /** For a search hit or a starred picture: leads to its place in its conversation. */
  onLocate?(attachment: Attachment): void;
  onClose(): void;
}

/** When the attachment is forgotten, the next one takes its place. */
export function Preview(props: Props) {
  const { all, onShow, onClose } = props;
  const attachment = useCurrent(props.attachment, all);
  const position = useRef(0);
  const index = all.findIndex((one) => isSame(one, props.attachment));
  if (index >= 0) position.current = index;
  const shown = attachment ?? all[position.current] ?? all.at(-1);

  useLayoutEffect(() => {
    if (!shown) onClose();
    else if (!attachment) onShow(shown);
  }, [attachment, shown]);
  return shown ? <Viewer {...props} attachment={shown} position={position.current} /> : null;
}

/** `position` is its place in the list, or the place that it had. */
function Viewer(props: Props & { position: number }) {
  const { attachment, all, position, choices, here, onShow, onLocate, onClose } = props;
  const { say } = useEngine();
  const save = useSave();
  const home = useHome(attachment);
  const [view, setView] = useState(FITTED);
  const [kept, setKept] = useState<Attachment | null>(null);
  const held = useCurrent(kept, all);
  const idLabel = useRef<HTMLElement>(null);
  const index = all.indexOf(attachment);

  function step(by: number) {
    // While comparing, the same detail stays under the eye.
    if (!held) setView(FITTED);
    // Once it has left the list, the next one has moved up into its place.
    const from = index < 0 && by > 0 ? position - 1 : position;
    const next = all.at((from + by) % all.length);
    if (next) onShow(next);
  }

  function compare() {
    if (!held) step(1);
    setKept(held ? null : attachment);
  }

  function copyId() {
    const copied = copyTextOf(idLabel.current!);
    say(copied ? t('copied', { id: attachment.id }) : t('copy-by-hand'));
  }

  useKeys(({ key, shiftKey }) => {
    const actions: Record<string, () => unknown> = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      c: compare,
      p: () => choices.toggle([attachment]),
    };
    const action = shiftKey ? undefined : actions[key];
    action?.();
    return Boolean(action);
  });

  const text = useText(attachment);
  const stage = { view, onView: setView };
  return (
    <Dialog class="preview" label={t('preview', { id: attachment.id })} onClose={onClose}>
      <header>
        <IconButton icon="close" label={t('close')} onClick={onClose} />
        <h2 aria-live="polite">
          <b class="id" ref={idLabel}>
            {attachment.id}
          </b>{' '}
          <span>{attachment.name}</span>
        </h2>
        {index >= 0 && <small>{`${index + 1} / ${all.length}`}</small>}
        <IconButton icon="left" label={t('previous')} onClick={() => step(-1)} />
        <IconButton icon="right" label={t('next')} onClick={() => step(1)} />
      </header>
      <div class="stages" tabIndex={-1} autofocus>
        {held && (
          <Stage
            key={`held/${keyOf(held)}`}
            attachment={held}
            other={attachment}
            leads={false}
            {...stage}
          />
        )}
        <Stage
          key={keyOf(attachment)}
          attachment={attachment}
          other={held}
          matched={text.matched}
          leads
          {...stage}
        />
      </div>
      <div class="about">
        {home.isElsewhere && (
          <p class="home">
            {t('belongs-to', { id: attachment.id, title: titleOf(home.conversation) })}
          </p>
        )}
        <div class="actions">
          <AttachmentActions attachments={[attachment]} choices={choices} here={here} />
        </div>
        <div class="actions tools">
          {all.length > 1 && (
            <button
              class="button"
              aria-pressed={held !== null}
              title={t('compare-hint')}
              onClick={compare}
            >
              <Icon name="compare" />
              {t('compare')}
            </button>
          )}
          {home.isIdValidHere && <IconButton icon="copy" label={t('copy-id')} onClick={copyId} />}
          <IconButton icon="save" label={t('save')} onClick={() => save([attachment])} />
        </div>
        {onLocate && (
          <button class="link" onClick={() => onLocate(attachment)}>
            <Icon name="link" />
            {t('locate')}
          </button>
        )}
        <PictureText {...text} />
        <Facts key={keyOf(attachment)} attachment={attachment} choices={choices} />
      </div>
      <Toast />
    </Dialog>
  );
}
