// All that is known of the previewed attachment, with its note to edit and the way to forget it.

import { Icon, Notice } from '../controls';
import { Forget } from '../controls/Forget';
import { MatchedWords } from '../gallery/hits';
import { titleOf } from '../gallery/sections';
import { fate, marks, origin } from '../gallery/wording';
import type { Choices } from '../state/choices';
import { useHome } from '../state/conversations';
import type { Shown } from '../state/search';
import { dotted, formatBytes, formatDefect, t } from '../strings';
import { NoteEditor } from './NoteEditor';

export function Facts({ attachment, choices }: { attachment: Shown; choices: Choices }) {
  const { id, conversation, turn, width, height, pages, media_type, occurrences, defect } =
    attachment;
  const outcome = fate(attachment);
  const home = useHome(attachment);
  const question = home.isElsewhere ? 'forget-elsewhere-question' : 'forget-question';
  const isAttached = attachment.attached || attachment.postponed;
  const dropButton = (
    <button class="button" onClick={() => choices.drop(attachment)}>
      {t(isAttached ? 'take-back' : 'drop')}
    </button>
  );
  return (
    <>
      {defect && (
        <Notice tone="warning">
          {t('defect', { defect: formatDefect(defect, attachment.defect_kind) })}
        </Notice>
      )}
      <NoteEditor attachment={attachment} />
      <dl class="facts">
        {attachment.matches?.length ? <dt>{t('matched-words')}</dt> : null}
        {attachment.matches?.map((excerpt, index) => (
          <dd key={index}>
            <MatchedWords excerpt={excerpt} />
          </dd>
        ))}
        {outcome && (
          <>
            <dt class={`fate ${outcome.tone}`}>{outcome.label}</dt>
            <dd>
              {outcome.explanation}
              {attachment.wait_reason && !isAttached && dropButton}
            </dd>
          </>
        )}
        {marks(attachment).flatMap(({ icon, label, explanation }) => [
          <dt key={icon}>
            <Icon name={icon} /> {label}
          </dt>,
          <dd key={label}>
            {explanation}
            {icon === 'send' && dropButton}
          </dd>,
        ])}
        <dt>{dotted(t('turn', { number: turn }), origin(attachment))}</dt>
        <dd>
          {dotted(
            width > 0 && `${width} × ${height}`,
            pages !== null && t('pages', { count: pages }),
            formatBytes(attachment.bytes),
            media_type,
            occurrences > 1 && t('occurrences', { count: occurrences }),
          )}
        </dd>
      </dl>
      <Forget
        label={t('forget')}
        question={t(question, { id, title: titleOf(home.conversation) })}
        requests={[{ op: 'forget', conversation, ids: [id] }]}
      />
    </>
  );
}
