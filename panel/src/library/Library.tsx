// The starred attachments of the conversation's project. Here a click on a pin pins for the project.

import { useMemo } from 'preact/hooks';
import type { Attachment, Conversation } from '../api';
import { Empty } from '../controls';
import { Collection, type CollectionProps } from '../gallery/Collection';
import { bySubject } from '../gallery/sections';
import { type Choices, howMany } from '../state/choices';
import { useLive, whyUnread } from '../state/engine';
import { dotted, t } from '../strings';
import { useChangeLibrary } from './actions';

type Props = Omit<CollectionProps, 'sections' | 'children'> & { conversation: Conversation };

export function Library({ conversation, ...collection }: Props) {
  const { value: items, failure } = useLive({ op: 'library', conversation: conversation.id });
  const choices = useProjectPins(collection.choices);
  const sections = useMemo(
    () => bySubject(items?.toReversed() ?? []).map((section) => ({ ...section, stacks: false })),
    [items, document.documentElement.lang],
  );

  if (failure) return <Empty icon="alert" title={t('not-shown')} hint={whyUnread(failure)} />;
  if (!items) return null;
  const { project } = conversation;
  return (
    <>
      <p class="project" title={project ?? ''}>
        {dotted(t('attachments', { count: items.length }), project ?? t('no-project'))}
      </p>
      <Collection {...collection} sections={sections} choices={choices}>
        <Empty icon="star" title={t('library-empty')} hint={t('library-empty-hint')} />
      </Collection>
    </>
  );
}

function useProjectPins(choices: Choices): Choices {
  const changeLibrary = useChangeLibrary();
  const isChosen = ({ project_pinned }: Attachment) => project_pinned;
  const choose = (attachments: Attachment[], on: boolean) =>
    changeLibrary(attachments, on ? 'pin' : 'unpin');
  return {
    ...choices,
    verb: () => 'project-pin',
    isChosen,
    state: (attachments) => howMany(attachments, isChosen),
    choose,
    toggle: (attachments) => choose(attachments, !attachments.every(isChosen)),
  };
}
