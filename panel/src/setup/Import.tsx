// Imports the agents' history files, and shows how far that has come. It is what `cam import` does.

import { useState } from 'preact/hooks';
import type { ImportAgent, ImportProgress } from '../api';
import { Notice, Segments } from '../controls';
import { useEngine, useLive } from '../state/engine';
import { formatBytes, shared, t } from '../strings';

export function Import() {
  const { change } = useEngine();
  const progress = useLive({ op: 'import_progress' }).value;
  const [agent, setAgent] = useState<ImportAgent | 'both'>('both');
  const sources = agent === 'both' ? [] : [{ agent, folder: '' }];
  const start = (dry_run: boolean) => change({ op: 'import', sources, dry_run });
  return (
    <>
      <h3>{t('import')}</h3>
      <p>{t('import-hint')}</p>
      <div class="actions">
        <Segments
          label={t('import-from')}
          options={{ both: t('import-both'), codex: 'Codex', claude: 'Claude Code' }}
          value={agent}
          onChange={setAgent}
        />
      </div>
      {progress?.state === 'running' ? (
        <Running {...progress} />
      ) : (
        <div class="actions">
          <button class="button" onClick={() => start(false)}>
            {t('import-start')}
          </button>
          <button class="button" onClick={() => start(true)}>
            {t('import-count')}
          </button>
        </div>
      )}
      <div class="outcome" role="status">
        {progress && !['idle', 'running'].includes(progress.state) && <Outcome {...progress} />}
      </div>
    </>
  );
}

function Running({ read_bytes, total_bytes, pictures }: ImportProgress) {
  const { change } = useEngine();
  const sizes = { read: formatBytes(read_bytes), total: formatBytes(total_bytes) };
  return (
    <>
      <progress aria-label={t('import')} value={read_bytes} max={total_bytes || 1} />
      <p>{shared('import-progress', { ...sizes, pictures })}</p>
      <button class="button" onClick={() => change({ op: 'stop_import' })}>
        {t('import-stop')}
      </button>
    </>
  );
}

function Outcome(progress: ImportProgress) {
  const { state, files, conversations, already_stored, skipped, failure } = progress;
  if (files === 0 && state === 'done') {
    const folders = progress.sources.map(({ folder }) => folder).join(', ');
    return <Notice tone="info">{shared('import-no-files', { folders })}</Notice>;
  }
  const stored = { count: progress.pictures, size: formatBytes(progress.bytes) };
  return (
    <Notice tone={failure ? 'danger' : 'info'}>
      {failure && <p>{failure}</p>}
      {state === 'stopped' && <p>{shared('import-stopped')}</p>}
      <p>
        <b>{shared(progress.dry_run ? 'import-would-store' : 'import-stored', stored)}</b>
      </p>
      <p>
        {shared('import-read', { size: formatBytes(progress.read_bytes), files, conversations })}
      </p>
      {already_stored > 0 && <p>{shared('import-already-stored', { count: already_stored })}</p>}
      {skipped.map(({ reason, count, files: paths }) => (
        <details key={reason}>
          <summary>{shared(`import-skipped-${reason}`, { count })}</summary>
          {paths.map((path) => (
            <p key={path}>
              <small>{path}</small>
            </p>
          ))}
        </details>
      ))}
    </Notice>
  );
}
