// An attachment's note: its name, its text and each line of feedback, to read or to edit.

import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { Icon, IconButton, useFocusOnChange } from '../controls';
import { useEngine } from '../state/engine';
import { keyOf } from '../state/thumbnails';
import { t } from '../strings';

interface Draft {
  name: string;
  text: string;
  /** Only once the user has touched it, so that saving keeps what the model has added meanwhile. */
  feedback?: string[];
}

/** Unsaved notes, by attachment. They outlast a step to another picture and the closing of the preview. */
const drafts = new Map<string, Draft>();

export function NoteEditor({ attachment }: { attachment: Attachment }) {
  const { conversation, id, note } = attachment;
  const { change } = useEngine();
  const [, redraw] = useState({});
  const key = keyOf(attachment);
  const draft = drafts.get(key);
  const focus = useFocusOnChange<HTMLTextAreaElement & HTMLButtonElement>(!draft);

  function setDraft(next: Draft | null) {
    if (next) drafts.set(key, next);
    else drafts.delete(key);
    redraw({});
  }

  if (!draft) {
    const edit = () => setDraft({ name: note?.name ?? '', text: note?.text ?? '' });
    return (
      <div class="note-editor">
        {note?.name && <h3>{note.name}</h3>}
        {note?.text && <p>{note.text}</p>}
        {note?.feedback.map((words) => (
          <q key={words}>{words}</q>
        ))}
        <button ref={focus} class="link" onClick={edit}>
          <Icon name="edit" />
          {t(note ? 'edit-note' : 'add-note')}
        </button>
      </div>
    );
  }

  async function save() {
    if (await change({ op: 'note', conversation, id, ...draft! })) setDraft(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    // The preview's shortcuts must not act on what is typed here, even while a button has the focus.
    event.stopPropagation();
    // While Chinese is being typed, Enter and Escape belong to the input method.
    if (event.isComposing || event.target instanceof HTMLButtonElement) return;
    if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      void save();
    }
    // With changes, Escape is left to close the preview, which keeps them.
    if (event.key === 'Escape' && !hasChanges(draft!, note)) {
      event.preventDefault();
      setDraft(null);
    }
  }

  return (
    <div class="note-editor" onKeyDown={onKeyDown}>
      <input
        aria-label={t('note-name')}
        placeholder={t('note-name')}
        value={draft.name}
        onInput={({ currentTarget }) => setDraft({ ...draft, name: currentTarget.value })}
      />
      <textarea
        ref={focus}
        rows={3}
        aria-label={t('note')}
        placeholder={t('note')}
        value={draft.text}
        onInput={({ currentTarget }) => setDraft({ ...draft, text: currentTarget.value })}
      />
      <FeedbackLines
        lines={draft.feedback ?? note?.feedback ?? []}
        onChange={(feedback) => setDraft({ ...draft, feedback })}
      />
      <small>{t('note-hint')}</small>
      <div class="actions">
        <button class="button primary" onClick={save}>
          {t('save-note')}
        </button>
        <button class="button" onClick={() => setDraft(null)}>
          {t('cancel')}
        </button>
      </div>
    </div>
  );
}

function hasChanges({ name, text, feedback }: Draft, note: Attachment['note']) {
  return name !== (note?.name ?? '') || text !== (note?.text ?? '') || feedback !== undefined;
}

function FeedbackLines({ lines, onChange }: { lines: string[]; onChange(lines: string[]): void }) {
  const lastLine = useRef<HTMLInputElement>(null);
  const addButton = useRef<HTMLButtonElement>(null);
  const isLineNew = useRef(false);

  useLayoutEffect(() => {
    if (isLineNew.current) lastLine.current?.focus();
    isLineNew.current = false;
  }, [lines.length]);

  function add() {
    isLineNew.current = true;
    onChange([...lines, '']);
  }

  function remove(index: number) {
    // The button that has the focus may go with its line.
    addButton.current?.focus();
    onChange(lines.toSpliced(index, 1));
  }

  return (
    <>
      {lines.map((line, index) => (
        <div key={index} class="feedback">
          <input
            ref={index === lines.length - 1 ? lastLine : null}
            aria-label={t('feedback-line', { number: index + 1 })}
            value={line}
            onInput={({ currentTarget }) => onChange(lines.with(index, currentTarget.value))}
          />
          <IconButton
            icon="close"
            label={t('remove-feedback', { number: index + 1 })}
            onClick={() => remove(index)}
          />
        </div>
      ))}
      <button ref={addButton} class="link" onClick={add}>
        <Icon name="plus" />
        {t('add-feedback')}
      </button>
    </>
  );
}
