// The switch for text recognition. It asks before it downloads, and offers to delete what is left.

import { useEffect, useState } from 'preact/hooks';
import type { OcrState } from '../api';
import { Notice, Switch } from '../controls';
import { useEngine, useLive } from '../state/engine';
import { dotted, formatBytes, t } from '../strings';

export function Recognition() {
  const { change } = useEngine();
  const state = useLive({ op: 'ocr' }).value;
  const [isAsking, setAsking] = useState(false);
  if (!state) return null;
  const { on, installed, downloaded, model_bytes, problem } = state;
  const size = formatBytes(model_bytes);

  function turn(wanted: boolean) {
    if (!wanted) void change({ op: 'ocr_off', delete: false });
    else if (installed) void change({ op: 'ocr_on', from: null });
    else setAsking(downloaded === null);
  }

  return (
    <div class="recognition">
      <Switch
        label={t('ocr')}
        hint={on ? progressOf(state) : t('ocr-about')}
        on={on}
        onChange={turn}
      />
      {isAsking && <Download state={state} onDone={() => setAsking(false)} />}
      {downloaded !== null && (
        <progress aria-label={t('ocr-download', { size })} value={downloaded} max={model_bytes} />
      )}
      {problem && <Notice tone="warning">{problem}</Notice>}
      {!on && (installed || state.read > 0) && (
        <button class="button" onClick={() => change({ op: 'ocr_off', delete: true })}>
          {t('ocr-delete', { size })}
        </button>
      )}
    </div>
  );
}

function progressOf({ read, backlog, failed }: OcrState) {
  return dotted(
    t('ocr-read', { count: read }),
    backlog > 0 && t('ocr-waiting', { count: backlog }),
    failed > 0 && t('ocr-failed', { count: failed }),
  );
}

function Download({ state, onDone }: { state: OcrState; onDone(): void }) {
  const { change } = useEngine();
  const [folder, setFolder] = useState('');
  const from = folder.trim() || null;
  const size = formatBytes(state.model_bytes);

  function start() {
    void change({ op: 'ocr_on', from });
    onDone();
  }

  return (
    <Notice tone="info">
      <p>{t('ocr-question', { size, url: state.source })}</p>
      <label>
        {t('ocr-folder')}
        <input value={folder} onInput={({ currentTarget }) => setFolder(currentTarget.value)} />
      </label>
      <div class="actions">
        <button class="button primary" onClick={start}>
          {from ? t('ocr-use-folder') : t('ocr-download', { size })}
        </button>
        <button class="button" onClick={onDone}>
          {t('cancel')}
        </button>
      </div>
    </Notice>
  );
}

/** Goes with the first search that finds nothing, unless the user knows of text recognition. */
export function RecognitionHint() {
  const { transport } = useEngine();
  const [isDue, setDue] = useState(false);
  useEffect(() => {
    transport.call({ op: 'ocr_hint' }).then(setDue, () => setDue(false));
  }, [transport]);
  return isDue ? <small>{t('ocr-mention')}</small> : null;
}
