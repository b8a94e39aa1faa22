// Turns the pages of a PDF.

import { IconButton, useKeys } from '../controls';
import { t } from '../strings';

interface Props {
  page: number;
  pages: number;
  hasKeys: boolean;
  onTurn(page: number): void;
}

export function Pager({ page, pages, hasKeys, onTurn }: Props) {
  const turnTo = (wanted: number) => onTurn(Math.min(Math.max(Math.round(wanted) || 1, 1), pages));

  useKeys(({ key }) => {
    const targets: Record<string, number> = {
      PageUp: page - 1,
      PageDown: page + 1,
      Home: 1,
      End: pages,
    };
    const target = hasKeys ? targets[key] : undefined;
    if (target !== undefined) turnTo(target);
    return target !== undefined;
  });

  return (
    <div class="pager">
      <IconButton icon="up" label={t('previous-page')} onClick={() => turnTo(page - 1)} />
      <input
        type="number"
        aria-label={t('page-number')}
        min={1}
        max={pages}
        value={page}
        onChange={({ currentTarget }) => turnTo(currentTarget.valueAsNumber)}
      />
      <span>{`/ ${pages}`}</span>
      <IconButton icon="down" label={t('next-page')} onClick={() => turnTo(page + 1)} />
    </div>
  );
}
