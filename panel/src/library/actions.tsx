// Starring, pinning for the project, and bringing a picture into the conversation that is shown.

import { useContext } from 'preact/hooks';
import type { Attachment, LibraryAction } from '../api';
import { Icon, Toggle } from '../controls';
import { useEngine } from '../state/engine';
import { idsByConversation } from '../state/selection';
import { formatIds, t } from '../strings';
import { ApproveContext } from '../ThinkingWarning';

export function useChangeLibrary() {
  const { change } = useEngine();
  const approve = useContext(ApproveContext);
  return async (attachments: Attachment[], action: LibraryAction) => {
    for (const { conversation, ids } of idsByConversation(attachments)) {
      const isChoice = action === 'pin' || action === 'unpin';
      if (isChoice && !(await approve(conversation, { select: { action, ids } }))) return;
      void change({ op: 'change_library', conversation, action, target: { ids } });
    }
  };
}

export function StarButton({ attachments }: { attachments: Attachment[] }) {
  const changeLibrary = useChangeLibrary();
  return (
    <Toggle
      icon="star"
      label={t('star')}
      hint={t('about-starred')}
      on={attachments.every(({ starred }) => starred)}
      onChange={(on) => changeLibrary(attachments, on ? 'star' : 'unstar')}
    />
  );
}

export function ProjectPinButton({ attachments }: { attachments: Attachment[] }) {
  const changeLibrary = useChangeLibrary();
  return (
    <Toggle
      icon="project"
      label={t('project-pin')}
      hint={t('about-project-pin')}
      on={attachments.every(({ project_pinned }) => project_pinned)}
      onChange={(on) => changeLibrary(attachments, on ? 'pin' : 'unpin')}
    />
  );
}

/** It is there only for attachments of other conversations than `here`. */
export function AttachButton({ attachments, here }: { attachments: Attachment[]; here: string }) {
  const { transport, say } = useEngine();
  const foreign = attachments.filter(
    ({ conversation, defect }) => conversation !== here && !defect,
  );
  if (foreign.length === 0) return null;

  async function attach() {
    const newIds = [];
    for (const { conversation, ids } of idsByConversation(foreign))
      newIds.push(
        ...(await transport.call({ op: 'attach', conversation, target: { ids }, to: here })),
      );
    say(t('attached', { ids: formatIds(newIds) }));
  }

  return (
    <button class="button primary" onClick={() => attach().catch(say)}>
      <Icon name="send" />
      {t('attach')}
    </button>
  );
}
