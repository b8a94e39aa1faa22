// Keeps what the preview shows up to date, even once the list that it was opened from no longer has it.

import { useRef } from 'preact/hooks';
import type { Attachment } from '../api';
import { useLive } from '../state/engine';
import { isSame } from '../state/thumbnails';

/**
 * Returns the latest that is known of an attachment, or null once it has been forgotten.
 * A search hit leaves the list when its note is changed, and that is no reason to show another picture.
 */
export function useCurrent(opened: Attachment | null, list: Attachment[]): Attachment | null {
  const latest = useRef(opened);
  const listed = opened && list.find((one) => isSame(one, opened));
  const conversation = opened && !listed ? opened.conversation : null;
  const reading = useLive(conversation === null ? null : { op: 'detail', conversation });
  if (!opened) return null;

  if (listed) latest.current = listed;
  else if (!latest.current || !isSame(latest.current, opened)) latest.current = opened;
  const isAnswered =
    reading.request?.op === 'detail' && reading.request.conversation === conversation;
  if (!isAnswered) return latest.current;
  if (reading.failure)
    return reading.failure.kind === 'unknown_conversation' ? null : latest.current;
  return reading.value?.attachments.find(({ id }) => id === opened.id) ?? null;
}
