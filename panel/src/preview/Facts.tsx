// All that is known of the previewed attachment, with its note to edit and the way to forget it.

import { useState } from 'preact/hooks';
import type { Attachment } from '../api';
import { Icon, Notice, useFocusOnChange } from '../controls';
import { Forget } from '../controls/Forget';
import { fate, marks, origin } from '../gallery/wording';
import { useEngine } from '../state/engine';
import { dotted, formatBytes, formatDefect, t } from '../strings';

export function Facts({ attachment }: { attachment: Attachment }) {
  const { id, conversation, turn, width, height, pages, media_type, occurrences, defect } =
    attachment;
  const outcome = fate(attachment);
  const { change } = useEngine();
  const drop = () => change({ op: 'select', conversation, action: 'drop', target: { ids: [id] } });
  return (
    <>
      {defect && (
        <Notice tone="warning">
          {t('defect', { defect: formatDefect(defect, attachment.defect_kind) })}
        </Notice>
      )}
      <NoteEditor attachment={attachment} />
      <dl class="facts">
        {outcome && (
          <>
            <dt class={`fate ${outcome.tone}`}>{outcome.label}</dt>
            <dd>
              {outcome.explanation}
              {attachment.wait_reason && (
                <button class="link" onClick={drop}>
                  {t('drop')}
                </button>
              )}
            </dd>
          </>
        )}
        {marks(attachment).flatMap(({ icon, label, explanation }) => [
          <dt key={icon}>
            <Icon name={icon} /> {label}
          </dt>,
          <dd key={label}>{explanation}</dd>,
        ])}
        <dt>{dotted(t('turn', { number: turn }), origin(attachment))}</dt>
        <dd>
          {dotted(
            width > 0 && `${width} × ${height}`,
            pages !== null && t('pages', { count: pages }),
            formatBytes(attachment.bytes),
            media_type,
            occurrences > 1 && t('occurrences', { count: occurrences }),
          )}
        </dd>
      </dl>
      <Forget
        label={t('forget')}
        question={t('forget-question', { id })}
        request={{ op: 'forget', conversation, ids: [id] }}
      />
    </>
  );
}

function NoteEditor({ attachment: { conversation, id, note } }: { attachment: Attachment }) {
  const { change } = useEngine();
  const [draft, setDraft] = useState<string | null>(null);
  const focus = useFocusOnChange<HTMLTextAreaElement & HTMLButtonElement>(draft === null);

  async function save() {
    if (await change({ op: 'note', conversation, id, text: draft!.trim() })) setDraft(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    // While Chinese is being typed, both keys belong to the input method.
    if (event.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Enter') void save();
    else setDraft(null);
  }

  if (draft !== null) {
    return (
      <div class="note-editor">
        <textarea
          ref={focus}
          rows={3}
          aria-label={t('note')}
          value={draft}
          onInput={({ currentTarget }) => setDraft(currentTarget.value)}
          onKeyDown={onKeyDown}
        />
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
  return (
    <div class="note-editor">
      {note?.name && <h3>{note.name}</h3>}
      {note?.text && <p>{note.text}</p>}
      {note?.feedback.map((words) => (
        <q key={words}>{words}</q>
      ))}
      <button ref={focus} class="link" onClick={() => setDraft(note?.text ?? '')}>
        <Icon name="edit" />
        {t(note?.text ? 'edit-note' : 'add-note')}
      </button>
    </div>
  );
}
