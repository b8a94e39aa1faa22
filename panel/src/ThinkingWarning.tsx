// Asks before a choice is made that would cost the model its earlier thinking.

import { createContext } from 'preact';
import { useState } from 'preact/hooks';
import type { Detail } from './api';
import { Dialog } from './controls';
import type { Approve } from './state/choices';
import { useEngine } from './state/engine';
import { t } from './strings';

/** Gives the check to the controls that change the library, whose pins are choices too. */
export const ApproveContext = createContext<Approve>(null!);

/** Returns the check to run before each choice, and the dialog while it is asking. */
export function useThinkingWarning(detail: Detail | undefined) {
  const { transport } = useEngine();
  const [question, setQuestion] = useState<{ answer(approved: boolean): void } | null>(null);

  const approve: Approve = async (conversation, choice) => {
    const known = detail?.conversation.id === conversation ? detail.estimate : undefined;
    // Either there is nothing to lose, or the user has already agreed to lose it.
    if (known && (!known.binds_thinking || known.voids_thinking)) return true;
    // If the engine cannot say, the change itself will tell the user why.
    const after = await transport.call({ op: 'foresee', conversation, choice }).catch(() => null);
    if (!after?.voids_thinking) return true;
    const approved = await new Promise<boolean>((answer) => setQuestion({ answer }));
    setQuestion(null);
    return approved;
  };

  const dialog = question && (
    <Dialog
      class="sheet question"
      label={t('thinking-title')}
      onClose={() => question.answer(false)}
    >
      <h2>{t('thinking-title')}</h2>
      <p>{t('thinking-question')}</p>
      <div class="actions">
        <button class="button primary" onClick={() => question.answer(true)}>
          {t('thinking-confirm')}
        </button>
        <button class="button" onClick={() => question.answer(false)}>
          {t('cancel')}
        </button>
      </div>
    </Dialog>
  );
  return [approve, dialog] as const;
}
