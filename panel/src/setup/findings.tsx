// What is wrong with the set-up, and the switch that may mend it.

import { useState } from 'preact/hooks';
import type { AgentStatus, Finding } from '../api';
import { Notice } from '../controls';
import { useEngine } from '../state/engine';
import type { SetupState } from '../state/setup';
import { t } from '../strings';

/** What needs attention. `agent` is the one whose conversation is shown. */
export function SetupNotices({ setup, agent }: { setup: SetupState; agent: string | undefined }) {
  const { transport, running } = useEngine();
  const [dismissed, setDismissed] = useState<string[]>([]);
  if (!running)
    return (
      <Notice tone="danger">{t(transport.hosted ? 'stopped-hosted' : 'stopped-browser')}</Notice>
    );
  const isOff = setup.findings.some(({ code }) => code === 'codex-disabled');
  const disabled = isOff && agent === 'codex' && setup.agents.find(({ name }) => name === agent);
  const urgent = setup.findings.filter(
    (found) =>
      isUrgent(found) &&
      found.code !== 'codex-disabled' &&
      (!agent || !found.agent || found.agent === agent),
  );
  return (
    <>
      <Restart agent={setup.toRestart} />
      {disabled && (
        <Notice tone="warning">
          <p>{t('plugin-off', { agent: disabled.title })}</p>
          <PluginButton agent={disabled} setup={setup} />
        </Notice>
      )}
      {urgent
        .filter(({ message }) => !dismissed.includes(message))
        .map((finding) => (
          <Found
            key={finding.message}
            finding={finding}
            onDismiss={() => setDismissed([...dismissed, finding.message])}
          />
        ))}
    </>
  );
}

export function PluginButton({ agent, setup }: { agent: AgentStatus; setup: SetupState }) {
  const [busy, setBusy] = useState(false);
  function toggle() {
    setBusy(true);
    void setup.toggle(agent).finally(() => setBusy(false));
  }
  return (
    <button class="button" aria-disabled={busy} onClick={() => busy || toggle()}>
      {t(agent.connected ? 'disable-plugin' : 'enable-plugin')}
    </button>
  );
}

export function Restart({ agent }: { agent: AgentStatus | null }) {
  return agent && <Notice tone="info">{t('restart', { agent: agent.title })}</Notice>;
}

export function Found({ finding, onDismiss }: { finding: Finding; onDismiss?(): void }) {
  // Worded for the terminal too, with commands between backticks.
  const parts = `${finding.message} ${finding.remedy ?? ''}`.split('`');
  const tone = finding.level === 'error' ? 'danger' : isUrgent(finding) ? 'warning' : 'info';
  return (
    <Notice tone={tone} onDismiss={onDismiss}>
      {parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </Notice>
  );
}

const isUrgent = ({ level }: Finding) => level === 'warning' || level === 'error';
