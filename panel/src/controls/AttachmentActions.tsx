// What can be done to one attachment in its preview, or to all that are selected.

import type { Attachment } from '../api';
import { AttachButton, ProjectPinButton, StarButton } from '../library/actions';
import { canChoose, type Choices } from '../state/choices';
import { useEngine } from '../state/engine';
import { t } from '../strings';
import { Toggle } from './index';

interface Props {
  attachments: Attachment[];
  choices: Choices;
  /** The conversation that is shown. */
  here: string;
}

export function AttachmentActions({ attachments, choices, here }: Props) {
  const first = attachments.find(canChoose);
  const verb = first && choices.verb(first);
  return (
    <>
      <AttachButton attachments={attachments} here={here} />
      {verb && verb !== 'project-pin' && (
        <Toggle
          icon={verb === 'pin' ? 'pin' : 'check'}
          label={t(verb)}
          on={choices.state(attachments) === true}
          onChange={(on) => choices.choose(attachments, on)}
        />
      )}
      <StarButton attachments={attachments} />
      <ProjectPinButton attachments={attachments} />
    </>
  );
}

/** Browsers drop downloads that follow one another more closely than this. */
const DOWNLOAD_GAP_MS = 150;

/** Returns a function that saves originals one after another. One that fails does not stop the rest. */
export function useSave() {
  const { transport, say } = useEngine();
  return async (attachments: Attachment[]) => {
    let [path, failure]: [string | null, unknown] = [null, null];
    for (const [index, attachment] of attachments.entries()) {
      if (index > 0) await new Promise((resolve) => setTimeout(resolve, DOWNLOAD_GAP_MS));
      try {
        path = await transport.save(attachment);
      } catch (error) {
        failure = error;
      }
    }
    if (failure) say(failure);
    else if (path) say(t('saved', { path, count: attachments.length }));
  };
}
