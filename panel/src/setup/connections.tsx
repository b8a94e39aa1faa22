// What `cam doctor` tests over the network, and the base URL that `cam route` prints.

import { useState } from 'preact/hooks';
import type { Finding } from '../api';
import { Notice } from '../controls';
import { describe, useEngine } from '../state/engine';
import { t } from '../strings';
import { ActionButton } from './AgentRow';
import { Found } from './findings';

/** It reaches out to the providers, so it runs only when the user asks. */
export function ConnectionTest() {
  const { transport, say } = useEngine();
  const [findings, setFindings] = useState<Finding[] | 'testing'>();

  async function test() {
    setFindings('testing');
    const setup = await transport.call({ op: 'test_connections' }).catch(say);
    setFindings(setup?.findings.filter(({ code }) => ['reachable', 'unreachable'].includes(code)));
  }

  return (
    <>
      <ActionButton label={t('test-connections')} action={test} />
      {findings === 'testing' && <p role="status">{t('testing')}</p>}
      {findings?.length === 0 && <p role="status">{t('nothing-to-test')}</p>}
      {Array.isArray(findings) &&
        findings.map((finding) => <Found key={finding.message} finding={finding} />)}
    </>
  );
}

export function OtherClients() {
  const { transport } = useEngine();
  const [url, setUrl] = useState('');
  const [outcome, setOutcome] = useState<{ route?: string; failure?: string }>({});

  function ask() {
    transport.call({ op: 'route', url }).then(
      (route) => setOutcome({ route }),
      (failure) => setOutcome({ failure: describe(failure) }),
    );
  }

  return (
    <>
      <h3>{t('other-clients')}</h3>
      <p>{t('route-hint')}</p>
      <div class="route">
        <input
          type="url"
          aria-label={t('route-url')}
          placeholder="https://api.example.com/v1"
          value={url}
          onInput={({ currentTarget }) => setUrl(currentTarget.value)}
          onKeyDown={({ key }) => key === 'Enter' && ask()}
        />
        <button class="button" onClick={ask}>
          {t('route-make')}
        </button>
      </div>
      {outcome.failure && <Notice tone="warning">{outcome.failure}</Notice>}
      {outcome.route && (
        <Notice tone="success" icon="link">
          <p>{t('route-made')}</p>
          <code class="address">{outcome.route}</code>
        </Notice>
      )}
    </>
  );
}
