// One agent in the set-up dialog, with the buttons that connect, disconnect and remove it.

import { useState } from 'preact/hooks';
import type { AgentStatus } from '../api';
import { Notice, useFocusOnChange } from '../controls';
import type { SetupState } from '../state/setup';
import { dotted, t } from '../strings';

interface Props {
  agent: AgentStatus;
  setup: SetupState;
}

export function AgentRow({ agent, setup }: Props) {
  const [asking, setAsking] = useState<'disable' | 'remove' | null>(null);
  const focus = useFocusOnChange<HTMLButtonElement>(asking !== null);
  const open = setup.openCount(agent);

  function toggle() {
    // Hidden pictures would be sent again, which the user must know beforehand.
    if (agent.connected && setup.hides(agent)) return setAsking('disable');
    return setup.connect(agent, !agent.connected);
  }

  async function confirm() {
    await (asking === 'remove' ? setup.remove(agent) : setup.connect(agent, false));
    setAsking(null);
  }

  return (
    <div role="group" aria-label={agent.title}>
      <div class="agent">
        <span>
          <b>{agent.title}</b>
          <small class={`fate ${agent.connected || open > 0 ? 'sent' : 'unsent'}`}>
            {dotted(
              (agent.connected || open === 0) && t(agent.connected ? 'connected' : 'not-connected'),
              open > 0 && t('open-agents', { count: open }),
            )}
          </small>
        </span>
        {!agent.installable && <code>cam run {agent.name}</code>}
        {agent.installable && !asking && (
          <div class="actions">
            {setup.isRemovable(agent) && (
              <ActionButton label={t('remove-agent')} action={() => setAsking('remove')} />
            )}
            <ActionButton
              label={t(agent.connected ? 'disable-plugin' : 'enable-plugin')}
              action={toggle}
            />
          </div>
        )}
      </div>
      {asking && (
        <Notice tone="warning">
          {asking === 'remove' && <p>{t('remove-agent-question', { agent: agent.title })}</p>}
          {setup.hides(agent) && <p>{t('direct-sends-hidden', { agent: agent.title })}</p>}
          <div class="actions">
            <ActionButton
              label={t(asking === 'remove' ? 'remove-agent-confirm' : 'disable-plugin')}
              action={confirm}
            />
            <button ref={focus} class="button" onClick={() => setAsking(null)}>
              {t('cancel')}
            </button>
          </div>
        </Notice>
      )}
    </div>
  );
}

/** A button that acts once for a double click, and not again while its action is under way. */
export function ActionButton({ label, action }: { label: string; action(): Promise<void> | void }) {
  const [busy, setBusy] = useState(false);
  async function act(event: MouseEvent) {
    // By the second click the button may have turned into its opposite.
    if (busy || event.detail > 1) return;
    setBusy(true);
    await action();
    setBusy(false);
  }
  return (
    <button class="button" aria-disabled={busy} onClick={act}>
      {label}
    </button>
  );
}
