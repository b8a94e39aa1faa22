// Lets forgotten pictures come back from the agents' histories. They will be sent again, so it asks first.

import { useState } from 'preact/hooks';
import { useEngine } from '../state/engine';
import { t } from '../strings';
import { Icon, Notice, useFocusOnChange } from './index';

/** `conversation` is the one that is shown. */
export function UndoForgetting({ conversation }: { conversation: string | undefined }) {
  const { transport, say } = useEngine();
  const [asking, setAsking] = useState(false);
  const focus = useFocusOnChange<HTMLButtonElement>(asking);

  function undo(event: MouseEvent, within: string | null) {
    // The second click of a double click on the link can land on these buttons.
    if (event.detail > 1) return;
    setAsking(false);
    const undoing = transport.call({ op: 'undo_forget', conversation: within, ids: [] });
    undoing.then((count) => say(t('undone', { count })), say);
  }

  if (!asking) {
    return (
      <button ref={focus} class="link forget" onClick={() => setAsking(true)}>
        <Icon name="history" />
        {t('undo-forget')}
      </button>
    );
  }
  return (
    <Notice tone="warning" icon="history">
      <p>{t('undo-forget-question')}</p>
      <div class="actions">
        {conversation && (
          <button class="button" onClick={(event) => undo(event, conversation)}>
            {t('undo-forget-here')}
          </button>
        )}
        <button class="button" onClick={(event) => undo(event, null)}>
          {t('undo-forget-everywhere')}
        </button>
        <button ref={focus} class="button" onClick={() => setAsking(false)}>
          {t('cancel')}
        </button>
      </div>
    </Notice>
  );
}
