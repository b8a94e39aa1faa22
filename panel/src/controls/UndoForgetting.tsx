// Lets forgotten pictures come back from the agents' histories. They will be sent again, so it asks first.

import { useState } from 'preact/hooks';
import type { Conversation, Forgotten } from '../api';
import { agentOf } from '../gallery/sections';
import { useEngine, useLive } from '../state/engine';
import { dotted, formatTime, t } from '../strings';
import { Icon, Notice, useFocusOnChange } from './index';

/** How many single things are offered at a time. */
const PAGE = 8;

/** What to let back. Without a conversation it is everything, and without IDs all of that one. */
interface Scope {
  conversation: string | null;
  ids: string[];
}

/** `conversation` is the one that is shown. */
export function UndoForgetting({ conversation }: { conversation: string | undefined }) {
  const { transport, say } = useEngine();
  const [asking, setAsking] = useState(false);
  const [shown, setShown] = useState(PAGE);
  const focus = useFocusOnChange<HTMLButtonElement>(asking);
  const forgotten = useLive(
    asking ? { op: 'forgotten', conversation: conversation ?? null } : null,
  );

  const answer = (act: () => Promise<string>) => (event: MouseEvent) => {
    // The second click of a double click on the link can land on these buttons.
    if (event.detail > 1) return;
    setAsking(false);
    act().then(say, say);
  };
  const undo = (scope: Scope) =>
    answer(async () => {
      const count = await transport.call({ op: 'undo_forget', ...scope });
      return t('undone', { count });
    });
  const clearUnchecks = (id: string) =>
    answer(async () => {
      await transport.call({ op: 'select', conversation: id, action: 'check', target: 'all' });
      return t('unchecks-cleared');
    });

  if (!asking) {
    return (
      <button ref={focus} class="link forget" onClick={() => setAsking(true)}>
        <Icon name="history" />
        {t('undo-forget')}
      </button>
    );
  }
  const singles = forgotten.value ? singlesOf(forgotten.value, conversation) : [];
  const withUnchecks = forgotten.value?.with_unchecks ?? [];
  return (
    <Notice tone="warning" icon="history">
      <p>{t('undo-forget-question')}</p>
      <div class="actions">
        {conversation && (
          <button class="button" onClick={undo({ conversation, ids: [] })}>
            {t('undo-forget-here')}
          </button>
        )}
        <button class="button" onClick={undo({ conversation: null, ids: [] })}>
          {t('undo-forget-everywhere')}
        </button>
        <button ref={focus} class="button" onClick={() => setAsking(false)}>
          {t('cancel')}
        </button>
      </div>
      {singles.length > 0 && (
        <>
          <p class="before-singles">{t('undo-forget-one')}</p>
          <div class="actions singles">
            {singles.slice(0, shown).map(({ label, scope }) => (
              <button key={JSON.stringify(scope)} class="button" onClick={undo(scope)}>
                {label}
              </button>
            ))}
            {singles.length > shown && (
              <button class="link" onClick={() => setShown(4 * shown)}>
                {t('show-more')}
              </button>
            )}
          </div>
        </>
      )}
      {withUnchecks.length > 0 && (
        <>
          <p class="before-singles">{t('lasting-unchecks')}</p>
          <div class="actions singles">
            {withUnchecks.map((one) => (
              <button key={one.id} class="button" onClick={clearUnchecks(one.id)}>
                {one.title || describe(one)}
              </button>
            ))}
          </div>
        </>
      )}
    </Notice>
  );
}

/** Their names and titles are erased, so they are told apart by turn and by time. */
function singlesOf({ attachments, conversations }: Forgotten, shown: string | undefined) {
  const ofShown = attachments.toReversed().map(({ id, turn }) => ({
    label: dotted(id, turn !== null && t('turn', { number: turn })),
    scope: { conversation: shown!, ids: [id] },
  }));
  const whole = conversations.map((one) => ({
    label: describe(one),
    scope: { conversation: one.id, ids: [] },
  }));
  return [...ofShown, ...whole];
}

function describe(conversation: Conversation) {
  const time = formatTime(conversation.updated);
  return t('undo-forget-conversation', { agent: agentOf(conversation), time });
}
