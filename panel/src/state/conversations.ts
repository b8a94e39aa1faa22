// Tells the attachments of the conversation that is shown from those of others.

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Attachment, Conversation } from '../api';

/** The id of the conversation that is shown, and every conversation by its id. */
export const ConversationsContext = createContext<{
  here: string;
  conversations: Map<string, Conversation>;
}>(null!);

/** Whether two conversations come from the same one. An ID means the same in both only if they do. */
export function areRelated(one: string, other: string, conversations: Map<string, Conversation>) {
  function rootOf(id: string): string {
    const parent = conversations.get(id)?.parent;
    return parent ? rootOf(parent) : id;
  }
  return rootOf(one) === rootOf(other);
}

/** Says where an attachment belongs. The library and a search also show those of other conversations. */
export function useHome({ conversation }: Attachment) {
  const { here, conversations } = useContext(ConversationsContext);
  return {
    conversation: conversations.get(conversation),
    isElsewhere: conversation !== here,
    isIdValidHere: areRelated(conversation, here, conversations),
  };
}
