// The page's frame: which conversation is shown, the list of the others, and the set-up.

import { useEffect, useRef, useState } from 'preact/hooks';
import type { Detail } from './api';
import { Conversations } from './Conversations';
import { Empty, IconButton, Sheet } from './controls';
import { agentOf, titleOf } from './gallery/sections';
import { PausedNotice, PauseDialog } from './Pause';
import { SetupNotices } from './setup/findings';
import { SetupDialog } from './setup/SetupDialog';
import { EngineContext, useEngine, useLive, useNewEngine, whyUnread } from './state/engine';
import { type Place, standsAlone, useBrowserPlace, useHostPlace } from './state/place';
import { useSetup } from './state/setup';
import { dotted, t } from './strings';
import { Toast, ToastContext, useToast } from './Toast';
import { clearFilter } from './Toolbar';
import type { Failed, Transport } from './transport';
import { Workspace } from './Workspace';

// The widths from which the summary, and then the list of conversations, get a column of their own.
const SUMMARY_COLUMN_FROM = 900;
const LIST_COLUMN_FROM = 1200;
const LIST_GAP_MS = 1000;

export function App({ transport }: { transport: Transport }) {
  const [toast, showToast] = useToast();
  return (
    <EngineContext.Provider value={useNewEngine(transport, showToast)}>
      <ToastContext.Provider value={toast}>
        <Frame />
        <Toast />
      </ToastContext.Provider>
    </EngineContext.Provider>
  );
}

function Frame() {
  const { hosted } = useEngine().transport;
  const [roomy, wide] = [useWidth(SUMMARY_COLUMN_FROM), useWidth(LIST_COLUMN_FROM)];
  const [dialog, setDialog] = useState<'list' | 'pause' | 'setup' | null>(null);
  const [arrival, setArrival] = useState<string>();
  const list = useLive({ op: 'conversations' }, LIST_GAP_MS);
  const place = (hosted ? useHostPlace : useBrowserPlace)(list.value);
  const reading = useLive(place.id ? { op: 'detail', conversation: place.id } : null);
  const setup = useSetup(dialog === 'setup');

  const detail = reading.value;
  const conversation = detail?.conversation;
  const listed = list.value?.filter(standsAlone) ?? [];
  const sidebar = wide && !hosted && (!list.value || listed.length > 0);
  const close = () => setDialog(null);

  // The control that led here has gone with the conversation that it was in.
  const hasNavigated = useRef(false);
  useEffect(() => {
    if (hasNavigated.current && document.activeElement === document.body)
      document.querySelector('h1')?.focus({ preventScroll: true });
  }, [conversation?.id]);

  function open(id: string, attachmentKey?: string) {
    if (attachmentKey) clearFilter(id);
    hasNavigated.current = true;
    setArrival(attachmentKey);
    place.open(id);
    close();
  }

  const conversations = (
    <Conversations conversations={listed} current={conversation?.id} onOpen={open} />
  );
  const top = (
    <>
      <header>
        {conversation?.parent && !standsAlone(conversation) ? (
          <IconButton
            icon="left"
            label={t('to-parent')}
            onClick={() => open(conversation.parent!)}
          />
        ) : (
          !sidebar &&
          listed.length > 0 && (
            <IconButton icon="menu" label={t('conversations')} onClick={() => setDialog('list')} />
          )
        )}
        <Title detail={detail} />
        <IconButton
          class="pause"
          icon="pause"
          label={t('pause')}
          onClick={() => setDialog('pause')}
        />
        <IconButton icon="setup" label={t('setup')} onClick={() => setDialog('setup')} />
      </header>
      <div class="notices" aria-live="polite">
        {conversation?.paused && <PausedNotice onOpen={() => setDialog('pause')} />}
        <SetupNotices setup={setup} agent={conversation?.agent ?? (hosted ? 'codex' : undefined)} />
      </div>
    </>
  );
  return (
    <div class={`frame ${roomy ? 'roomy' : ''}`}>
      {sidebar && (
        <nav aria-label={t('conversations')}>
          <h2>{t('conversations')}</h2>
          {conversations}
        </nav>
      )}
      {detail ? (
        <Workspace
          key={detail.conversation.id}
          detail={detail}
          readAt={reading.askedAt}
          conversations={list.value}
          roomy={roomy}
          arrival={arrival?.startsWith(`${detail.conversation.id}/`) ? arrival : undefined}
          onOpen={open}
        >
          {top}
        </Workspace>
      ) : (
        <main>
          {top}
          <Waiting place={place} failure={reading.failure ?? list.failure} />
        </main>
      )}
      {dialog === 'setup' && (
        <SetupDialog setup={setup} conversation={conversation?.id} onClose={close} />
      )}
      {dialog === 'pause' && <PauseDialog conversation={conversation} onClose={close} />}
      {dialog === 'list' && (
        <Sheet title={t('conversations')} onClose={close}>
          {conversations}
        </Sheet>
      )}
    </div>
  );
}

function Title({ detail }: { detail: Detail | undefined }) {
  if (!detail) return <h1>{t('title')}</h1>;
  const { conversation, attachments } = detail;
  const { relation, turns } = conversation;
  return (
    <div class="title">
      <h1 title={conversation.title} tabIndex={-1}>
        {titleOf(conversation)}
      </h1>
      <small>
        {dotted(
          agentOf(conversation),
          relation !== 'root' && t(`relation-${relation}`),
          t('attachments', { count: attachments.length }),
          t('turns', { count: turns }),
        )}
      </small>
    </div>
  );
}

/** Stands in for a conversation that the engine does not have, or not yet. */
function Waiting({ place, failure }: { place: Place; failure: Failed | undefined }) {
  if (failure && failure.kind !== 'unknown_conversation') {
    return <Empty icon="alert" title={t('not-shown')} hint={whyUnread(failure)} />;
  }
  if (place.candidates.length > 0) {
    return (
      <Empty icon="link" title={t('which-task')} hint={t('which-task-hint')}>
        <Conversations conversations={place.candidates} onOpen={place.open} />
      </Empty>
    );
  }
  if (failure) return <Empty icon="image" title={t('not-begun')} hint={t('not-begun-hint')} />;
  return place.id === null ? (
    <Empty icon="image" title={t('no-conversation')} hint={t('no-conversation-hint')} />
  ) : null;
}

function useWidth(least: number): boolean {
  const [query] = useState(() => matchMedia(`(min-width: ${least}px)`));
  const [, redraw] = useState({});
  useEffect(() => {
    query.addEventListener('change', redraw);
    return () => query.removeEventListener('change', redraw);
  }, [query]);
  return query.matches;
}
