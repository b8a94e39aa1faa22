// Deletes stored data, after asking in place. A sandboxed page may not open the browser's own confirmation.

import { useState } from 'preact/hooks';
import type { Conversation } from '../api';
import { useEngine, useLive } from '../state/engine';
import { t } from '../strings';
import type { Request } from '../transport';
import { Icon, Notice, useFocusOnChange } from './index';

const MAX_TITLES = 3;

interface Props {
  label: string;
  question: string;
  /** Several, where the attachments are in several conversations. */
  requests: Request[];
  onForgotten?(): void;
}

export function Forget({ label, question, requests, onForgotten }: Props) {
  const { transport, change, say } = useEngine();
  const [asking, setAsking] = useState(false);
  const focus = useFocusOnChange<HTMLButtonElement>(asking);
  const forgettings = requests.filter((request) => request.op === 'forget');
  const everywhere = forgettings
    .filter(({ ids }) => ids.length > 0)
    .map((request): Request => ({ ...request, op: 'forget_everywhere' }));

  async function forget(event: MouseEvent, chosen: Request[]) {
    // The second click of a double click on the link can land on these buttons.
    if (event.detail > 1) return;
    setAsking(false);
    const outcomes = await Promise.all(chosen.map(change));
    if (outcomes.includes(false)) return;
    onForgotten?.();
    const overview = await transport.call({ op: 'overview' }).catch(() => null);
    say(t(overview?.has_unerased_text ? 'forgotten-unerased' : 'forgotten'));
  }

  if (!asking) {
    return (
      <button ref={focus} class="link forget" onClick={() => setAsking(true)}>
        <Icon name="trash" />
        {label}
      </button>
    );
  }
  return (
    <Notice tone="danger" icon="trash">
      <p>{question}</p>
      <p>{t('forget-truth')}</p>
      {forgettings.map((request) => (
        <OtherHolders key={request.conversation} {...request} />
      ))}
      <div class="actions">
        <button class="button danger" onClick={(event) => forget(event, requests)}>
          {t('forget-confirm')}
        </button>
        {everywhere.length > 0 && (
          <button
            class="button"
            title={t('forget-everywhere-hint')}
            onClick={(event) => forget(event, everywhere)}
          >
            {t('forget-everywhere')}
          </button>
        )}
        <button ref={focus} class="button" onClick={() => setAsking(false)}>
          {t('cancel')}
        </button>
      </div>
    </Notice>
  );
}

/** Says which other conversations lose the pictures too, and which keep them. */
function OtherHolders({ conversation, ids }: { conversation: string; ids: string[] }) {
  const holders = useLive({ op: 'holders', conversation, ids }).value;
  if (!holders) return null;
  const { losing, keeping, leaves_library } = holders;
  return (
    <>
      {leaves_library && <p>{t('forget-library')}</p>}
      {losing.length > 0 && <p>{t('forget-losing', { others: titlesOf(losing) })}</p>}
      {keeping.length > 0 && <p>{t('forget-keeping', { others: titlesOf(keeping) })}</p>}
    </>
  );
}

function titlesOf(conversations: Conversation[]) {
  const titles = conversations.slice(0, MAX_TITLES).map(({ title }) => `“${title}”`);
  if (conversations.length > MAX_TITLES) titles.push('…');
  return titles.join(', ');
}
