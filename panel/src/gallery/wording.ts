// What is said about one attachment, on its tile and in its preview.

import type { Attachment } from '../api';
import type { IconName } from '../controls';
import { dotted, formatBytes, formatFitCause, t } from '../strings';

export interface Mark {
  icon: IconName;
  label: string;
  explanation: string;
}

/** What became of it in the latest request. Search results from other conversations do not know. */
export function fate({ status, reason, wait_reason, same_as, defect }: Attachment) {
  if (!status) return null;
  const id = same_as ?? '';
  const tone =
    { sent: 'sent', waiting: 'sent', not_removable: 'sent' }[status as string] ?? 'unsent';
  const label = status === 'duplicate' && same_as ? t('same-as', { id }) : t(`status-${status}`);
  let about = `about-${status}`;
  if (status === 'left_out' && reason) about = `reason-${reason}`;
  if (status === 'waiting') about = `wait-${wait_reason ?? 'dropped'}`;
  const explanation = t(about);
  return { tone: defect || reason === 'refused' ? 'troubled' : tone, label, explanation };
}

export function marks(attachment: Attachment): Mark[] {
  const { attached, postponed, project_pinned, starred, fetched, fitted, before_compaction } =
    attachment;
  const mark = (icon: IconName, name: string, values = {}) => ({
    icon,
    label: t(`mark-${name}`),
    explanation: t(`about-${name}`, values),
  });
  const copy = fitted && {
    size: `${fitted.width} × ${fitted.height}`,
    bytes: formatBytes(fitted.bytes),
    why: fitted.cause ? formatFitCause(fitted.cause) : t('fit-unknown'),
  };
  return [
    attached && mark('send', 'attached'),
    postponed && mark('send', 'postponed'),
    project_pinned && mark('project', 'project-pin'),
    starred && !project_pinned && mark('star', 'starred'),
    fetched && mark('fetched', 'fetched'),
    copy && mark('fitted', 'fitted', copy),
    before_compaction && mark('history', 'before-compaction'),
  ].filter((found) => !!found);
}

export function origin({ source, page }: Attachment): string {
  return dotted(t(`source-${source}`), page !== null && t('page', { page }));
}

export function noteLine({ note }: Attachment): string {
  return dotted(
    note?.name,
    note?.text,
    ...(note?.feedback.map((words) => t('quoted', { words })) ?? []),
  );
}

export const isPdf = ({ id }: Attachment) => id.startsWith('PDF');
