// What is wrong with the set-up, and the switch that may mend it.

import type { Finding } from '../api';
import { Notice } from '../controls';
import { useEngine, useLive } from '../state/engine';
import type { SetupState } from '../state/setup';
import { t } from '../strings';
import { ActionButton } from './AgentRow';

const REREAD_DISMISSED_MS = 500;
/** The first has a notice with a button. The second is looked for only while the set-up is open. */
const SHOWN_ELSEWHERE = ['codex-disabled', 'files-missing'];

/** What needs attention. `agent` is the one whose conversation is shown. */
export function SetupNotices({ setup, agent }: { setup: SetupState; agent: string | undefined }) {
  const { transport, running, change } = useEngine();
  const urgent = setup.findings.filter(
    (found) =>
      isUrgent(found) &&
      !SHOWN_ELSEWHERE.includes(found.code) &&
      (!agent || !found.agent || found.agent === agent),
  );
  const dismissed = useLive(
    urgent.length > 0 ? { op: 'dismissed_findings' } : null,
    REREAD_DISMISSED_MS,
  ).value;
  if (!running)
    return (
      <Notice tone="danger">{t(transport.hosted ? 'stopped-hosted' : 'stopped-browser')}</Notice>
    );
  const isOff = setup.findings.some(({ code }) => code === 'codex-disabled');
  const disabled = isOff && agent === 'codex' && setup.agents.find(({ name }) => name === agent);
  return (
    <>
      <Restart setup={setup} />
      {disabled && (
        <Notice tone="warning">
          <p>{t('plugin-off', { agent: disabled.title })}</p>
          <ActionButton label={t('enable-plugin')} action={() => setup.connect(disabled, true)} />
        </Notice>
      )}
      {urgent
        .filter(({ message }) => dismissed && !dismissed.includes(message))
        .map((finding) => (
          <Found
            key={finding.message}
            finding={finding}
            onDismiss={() => change({ op: 'dismiss_finding', message: finding.message })}
          />
        ))}
    </>
  );
}

export function Restart({ setup }: { setup: SetupState }) {
  if (!setup.toRestart) return null;
  return (
    <Notice tone="info" onDismiss={setup.dismissRestart}>
      {t('restart', { agent: setup.toRestart.title })}
    </Notice>
  );
}

const TONES = { ok: 'success', note: 'info', warning: 'warning', error: 'danger' } as const;

export function Found({ finding, onDismiss }: { finding: Finding; onDismiss?(): void }) {
  // Worded for the terminal too, with commands between backticks.
  const parts = `${finding.message} ${finding.remedy ?? ''}`.split('`');
  return (
    <Notice
      tone={TONES[finding.level]}
      icon={finding.level === 'ok' ? 'check' : undefined}
      onDismiss={onDismiss}
    >
      {parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </Notice>
  );
}

const isUrgent = ({ level }: Finding) => level === 'warning' || level === 'error';
