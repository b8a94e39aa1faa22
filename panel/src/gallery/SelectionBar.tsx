// Acts on all the selected attachments together.

import type { Attachment } from '../api';
import { Icon } from '../controls';
import { AttachmentActions, useSave } from '../controls/AttachmentActions';
import { Forget } from '../controls/Forget';
import type { Choices } from '../state/choices';
import { idsByConversation, type Selection } from '../state/selection';
import { keyOf } from '../state/thumbnails';
import { t } from '../strings';

interface Props {
  selection: Selection;
  /** All that could be selected. */
  all: Attachment[];
  choices: Choices;
  here: string;
}

export function SelectionBar({ selection, all, choices, here }: Props) {
  const save = useSave();
  const { attachments } = selection;
  const count = attachments.length;
  return (
    <div class="selection-bar" role="group" aria-label={t('selection')}>
      <p>
        <b role="status">{t('selected', { count })}</b>
        <button class="link" onClick={() => selection.toggle(all)}>
          {t(count === all.length ? 'select-none' : 'select-every')}
        </button>
      </p>
      {count > 0 && (
        <div class="actions">
          <AttachmentActions attachments={attachments} choices={choices} here={here} />
          <button class="button" onClick={() => save(attachments)}>
            <Icon name="save" />
            {t('save-many')}
          </button>
          {/* The question is about these, and is withdrawn when the selection changes. */}
          <Forget
            key={attachments.map(keyOf).join()}
            label={t('forget')}
            question={t('forget-many-question', { count })}
            requests={idsByConversation(attachments).map((group) => ({ op: 'forget', ...group }))}
          />
        </div>
      )}
    </div>
  );
}
