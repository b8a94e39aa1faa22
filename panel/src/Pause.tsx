// The off switch, for one conversation or for all.

import type { Conversation } from './api';
import { Notice, Sheet, Switch } from './controls';
import { useEngine, useLive } from './state/engine';
import { standsAlone } from './state/place';
import { shared, t } from './strings';

interface Props {
  /** The one that is shown. */
  conversation: Conversation | undefined;
  onClose(): void;
}

export function PauseDialog({ conversation, onClose }: Props) {
  const { change, say } = useEngine();
  const isAllPaused = useLive({ op: 'overview' }).value?.paused ?? false;

  function pauseOne(id: string, on: boolean) {
    if (isAllPaused) say(t('all-still-paused'));
    else void change({ op: 'pause', conversation: id, on });
  }

  return (
    <Sheet title={t('pause')} onClose={onClose}>
      <div class="setup">
        <p>{t('pause-hint')}</p>
        {conversation && (
          <Switch
            label={t('pause-here')}
            on={conversation.paused}
            onChange={(on) => pauseOne(conversation.id, on)}
          />
        )}
        {conversation && <SharedPauseHint conversation={conversation} />}
        <Switch
          label={t('pause-all')}
          on={isAllPaused}
          onChange={(on) => change({ op: 'pause', conversation: null, on })}
        />
        <p>{shared('pause-costs')}</p>
      </div>
    </Sheet>
  );
}

/** Says that a side chat or a subagent has no pause of its own. */
export function SharedPauseHint({ conversation }: { conversation: Conversation }) {
  return standsAlone(conversation) ? null : <p>{t('pause-shared')}</p>;
}

export function PausedNotice({ onOpen }: { onOpen(): void }) {
  return (
    <Notice tone="warning" icon="pause">
      {t('paused')}{' '}
      <button class="id" onClick={onOpen}>
        {t('resume')}
      </button>
    </Notice>
  );
}
