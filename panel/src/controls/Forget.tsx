// Deletes stored data, after asking in place. A sandboxed page may not open the browser's own confirmation.

import { useState } from 'preact/hooks';
import { useEngine } from '../state/engine';
import { t } from '../strings';
import type { Request } from '../transport';
import { Icon, Notice, useFocusOnChange } from './index';

interface Props {
  label: string;
  question: string;
  request: Request;
  onForgotten?(): void;
}

export function Forget({ label, question, request, onForgotten }: Props) {
  const { change, say } = useEngine();
  const [asking, setAsking] = useState(false);
  const focus = useFocusOnChange<HTMLButtonElement>(asking);

  async function forget() {
    setAsking(false);
    if (!(await change(request))) return;
    onForgotten?.();
    say(t('forgotten'));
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
      <div class="actions">
        <button class="button danger" onClick={forget}>
          {t('forget-confirm')}
        </button>
        <button ref={focus} class="button" onClick={() => setAsking(false)}>
          {t('cancel')}
        </button>
      </div>
    </Notice>
  );
}
