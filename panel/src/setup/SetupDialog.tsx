// All that is not about one conversation: agents, findings, learned limits, stored data and the keys.

import { Dialog, IconButton, Notice } from '../controls';
import { Forget } from '../controls/Forget';
import { UndoForgetting } from '../controls/UndoForgetting';
import { useEngine, useLive } from '../state/engine';
import type { SetupState } from '../state/setup';
import { dotted, formatBytes, t } from '../strings';
import { Toast } from '../Toast';
import { AgentRow } from './AgentRow';
import { ConnectionTest, OtherClients } from './connections';
import { Found, Restart } from './findings';
import { Import } from './Import';
import { Recognition } from './Recognition';

interface Props {
  setup: SetupState;
  /** The one that is shown. */
  conversation: string | undefined;
  onClose(): void;
}

export function SetupDialog({ setup, conversation, onClose }: Props) {
  const { running } = useEngine();
  const isChecked = running && setup.isComplete;
  const findings = setup.findings.filter(({ level }) => level !== 'ok');
  return (
    <Dialog class="sheet" label={t('setup')} onClose={onClose}>
      <header>
        <h2>{t('setup')}</h2>
        <IconButton icon="close" label={t('close')} onClick={onClose} />
      </header>
      <div class="setup" aria-busy={running && !isChecked}>
        {setup.agents.map((agent) => (
          <AgentRow key={agent.name} agent={agent} setup={setup} />
        ))}
        {isChecked && setup.agents.length === 0 && <p>{t('no-agents')}</p>}
        <Restart setup={setup} />
        {findings.map((finding) => (
          <Found key={finding.message} finding={finding} />
        ))}
        {isChecked && findings.length === 0 && <p>{t('no-findings')}</p>}
        {!running && <Notice tone="danger">{t('unreachable')}</Notice>}
        <ConnectionTest />
        <Recognition />
        <Limits />
        <Import />
        <OtherClients />
        <h3>{t('stored')}</h3>
        <p>{t('stored-hint')}</p>
        {conversation && (
          <Forget
            label={t('forget-conversation')}
            question={t('forget-conversation-question')}
            requests={[{ op: 'forget', conversation, ids: [] }]}
            onForgotten={onClose}
          />
        )}
        <Forget
          label={t('forget-all')}
          question={t('forget-all-question')}
          requests={[{ op: 'forget_all' }]}
          onForgotten={onClose}
        />
        <UndoForgetting conversation={conversation} />
        <h3>{t('keys')}</h3>
        <dl class="keys">
          {Object.entries(KEYS).flatMap(([name, keys]) => [
            <dt key={keys}>
              <kbd>{keys}</kbd>
            </dt>,
            <dd key={name}>{t(`key-${name}`)}</dd>,
          ])}
        </dl>
      </div>
      <Toast />
    </Dialog>
  );
}

const KEYS = {
  search: '/',
  move: '← ↑ ↓ →',
  choose: 'Space',
  open: 'Enter',
  zoom: '+ − 0 1',
  compare: 'C',
  pin: 'P',
};

function Limits() {
  const { change } = useEngine();
  const { value: limits = [] } = useLive({ op: 'limits' });
  if (limits.length === 0) return null;
  return (
    <>
      <h3>{t('limits')}</h3>
      {limits
        .map(({ upstream, model, limit, value }) =>
          dotted(
            upstream,
            model,
            `${limit} = ${limit.endsWith('bytes') ? formatBytes(value) : value}`,
          ),
        )
        .map((line) => (
          <p key={line}>{line}</p>
        ))}
      <button class="button" onClick={() => change({ op: 'reset_limits' })}>
        {t('reset-limits')}
      </button>
    </>
  );
}
