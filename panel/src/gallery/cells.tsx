// What stands in each cell of the gallery. Only the active cell's controls are in the tab order.

import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { Attachment, Reference } from '../api';
import { Icon } from '../controls';
import { canChoose, type Choices } from '../state/choices';
import { useHome } from '../state/conversations';
import { useEngine } from '../state/engine';
import type { Shown } from '../state/search';
import { SelectionContext } from '../state/selection';
import { formatBytes, t } from '../strings';
import { MatchedWords } from './hits';
import { type Section, titleOf } from './sections';
import { fate, isPdf, marks, noteLine, origin } from './wording';

interface CellProps {
  choices: Choices;
  tabIndex: number;
}

export function Heading({
  section,
  chooses,
  ...cell
}: CellProps & { section: Section; chooses: boolean }) {
  return (
    <>
      <div>
        <h2>
          <span>{section.title}</span>
          {section.beforeCompaction && <small>{t('mark-before-compaction')}</small>}
        </h2>
        <p title={section.subtitle}>{section.subtitle}</p>
      </div>
      {chooses && (
        <Chooser attachments={section.attachments} name={section.title} text={t('all')} {...cell} />
      )}
    </>
  );
}

export function Tile(
  props: CellProps & { attachment: Shown; section: Section; onOpen(event: MouseEvent): void },
) {
  const { attachment, section, choices, tabIndex } = props;
  const [outcome, note] = [fate(attachment), noteLine(attachment)];
  const isInLibrary = choices.verb(attachment) === 'project-pin';
  const home = useHome(attachment);
  // Search hits stand under their conversation's title, but the library has other headings.
  const source = isInLibrary && home.isElsewhere ? titleOf(home.conversation) : origin(attachment);
  const shown = marks({
    ...attachment,
    // In the library these go without saying, or are the chooser's to say.
    ...(isInLibrary && { starred: false, project_pinned: false }),
    before_compaction: attachment.before_compaction && !section.beforeCompaction,
  });
  const [pins, chosen] = [choices.verb(attachment) !== 'send', choices.isChosen(attachment)];
  const selection = useContext(SelectionContext);
  const excerpt = attachment.matches?.[0];
  let look = pins ? chosen && 'pinned' : !chosen && canChoose(attachment) && 'unchecked';
  if (selection) look = selection.state([attachment]) && 'pinned';
  return (
    <>
      <button class={`face ${look || ''}`} tabIndex={tabIndex} onClick={props.onOpen}>
        <Thumbnail attachment={attachment} />
        <span class="caption">
          <span>
            <b class="id">{attachment.id}</b>{' '}
            <span title={attachment.name ?? ''}>{attachment.name}</span>
          </span>
          {(excerpt || note) && (
            <span class="note" title={note}>
              {excerpt ? <MatchedWords excerpt={excerpt} /> : note}
            </span>
          )}
          <span class="standing">
            <span>
              {outcome && (
                <span class={`fate ${outcome.tone}`} title={outcome.explanation}>
                  {outcome.label}
                </span>
              )}
              {outcome && ' · '}
              {source}
            </span>{' '}
            <span>{formatBytes(attachment.bytes)}</span>
          </span>
        </span>
        <span class="marks">
          {shown.map(({ icon, label, explanation }) => (
            <span key={icon} data-mark={icon} title={explanation}>
              <Icon name={icon} />
              <span>{label}</span>
            </span>
          ))}
        </span>
      </button>
      <Chooser
        attachments={[attachment]}
        name={attachment.id}
        choices={choices}
        tabIndex={tabIndex}
      />
    </>
  );
}

export function Stack({
  members,
  open,
  onFold,
  ...cell
}: CellProps & { members: Attachment[]; open: boolean; onFold(): void }) {
  const range = `${members[0]!.id} – ${members.at(-1)!.id}`;
  const sent = members.filter((member) => fate(member)?.tone === 'sent').length;
  const bytes = members.reduce((sum, member) => sum + member.bytes, 0);
  return (
    <>
      <button class="face" tabIndex={cell.tabIndex} aria-expanded={open} onClick={onFold}>
        {open ? (
          <Blank icon="stack" text={t('fold')} />
        ) : (
          <Thumbnail attachment={members.at(-1)!} />
        )}
        <span class="caption">
          <span>
            <b>{t('screenshots', { count: members.length })}</b>
          </span>
          <span class="id">{range}</span>
          <span class="standing">
            <span class={`fate ${sent ? 'sent' : 'unsent'}`}>
              {sent ? t('sent-count', { sent }) : whyNoneWasSent(members)}
            </span>{' '}
            <span>{formatBytes(bytes)}</span>
          </span>
        </span>
      </button>
      <Chooser attachments={members} name={range} {...cell} />
    </>
  );
}

/** The status that all share, or else the most general one. */
function whyNoneWasSent(members: Attachment[]) {
  const status = members[0]!.status;
  const isShared = status && members.every((member) => member.status === status);
  return t(isShared ? `status-${status}` : 'status-left-out');
}

export function Pointer({ reference }: { reference: Reference }) {
  return (
    <div class="face">
      <Blank icon="link" />
      <span class="caption">
        <span title={reference.name}>{reference.name}</span>
        <span>{t('reference')}</span>
        <span class="fate sent">{t('status-not-removable')}</span>
      </span>
    </div>
  );
}

/**
 * A pin while Auto-select is on, a checkbox while it is off, and a lock where neither would do anything.
 * While the user is selecting, it selects.
 */
function Chooser(props: CellProps & { attachments: Attachment[]; name: string; text?: string }) {
  const { attachments, name, text, choices, tabIndex } = props;
  const selection = useContext(SelectionContext);
  const first = selection ? attachments[0] : attachments.find(canChoose);
  if (!first) return attachments.some(({ status }) => status === 'not_removable') ? <Lock /> : null;
  const { state, toggle } = selection ?? choices;
  const verb = selection ? 'select' : choices.verb(first);
  const pins = verb === 'pin' || verb === 'project-pin';
  const label = t(`${verb}-${text ? 'all' : 'named'}`, { name });
  const checked = state(attachments);
  return (
    <button
      class={`chooser ${pins ? 'pin' : 'check'} ${selection ? 'round' : ''}`}
      role="checkbox"
      aria-checked={checked}
      aria-label={label}
      title={label}
      tabIndex={tabIndex}
      onClick={() => toggle(attachments)}
    >
      {text}
      <Icon name={pins ? 'pin' : checked === 'mixed' ? 'dash' : 'check'} />
    </button>
  );
}

function Lock() {
  return (
    <span class="chooser locked" title={t('about-not-removable')}>
      <Icon name="lock" />
    </span>
  );
}

/** Undefined while it is on its way, null if there is none. */
export function useThumbnail(attachment: Attachment) {
  const { thumbnails } = useEngine();
  const [, redraw] = useState({});
  const url = thumbnails.get(attachment);
  useLayoutEffect(
    () => (url === undefined ? thumbnails.want(attachment, () => redraw({})) : undefined),
    [thumbnails, attachment.conversation, attachment.id, url],
  );
  return url;
}

function Thumbnail({ attachment }: { attachment: Attachment }) {
  const url = useThumbnail(attachment);
  if (url === null) return <Undrawable attachment={attachment} />;
  const isPage =
    isPdf(attachment) || !['upload', 'viewed', 'generated'].includes(attachment.source);
  return (
    <span class={`picture ${isPage ? 'page' : ''}`}>
      {url && <img src={url} alt="" decoding="async" draggable={false} />}
    </span>
  );
}

export function Undrawable({ attachment }: { attachment: Attachment }) {
  return <Blank icon={isPdf(attachment) ? 'document' : 'image'} text={t('no-picture')} />;
}

function Blank({ icon, text }: { icon: 'document' | 'image' | 'link' | 'stack'; text?: string }) {
  return (
    <span class="picture blank">
      <Icon name={icon} />
      {text}
    </span>
  );
}
