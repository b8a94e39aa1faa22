// Which conversation the page shows: in a browser the one in its address, in a host the thread's own.

import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Binding, Conversation } from '../api';
import { useEngine } from './engine';

/** A task begun this shortly before the panel opened may be its own, or the one that the user has just left. */
const DOUBTFUL_MS = 10_000;
const openedAt = Date.now();

export interface Place {
  /** Undefined until it is known; null when there is none to show. */
  id: string | null | undefined;
  /** Conversations that may have taken the place of the host's provisional thread, for the user to choose from. */
  candidates: Conversation[];
  open(id: string): void;
}

export const conversationInAddress = () =>
  new URLSearchParams(location.hash.slice(1)).get('conversation');

export function useBrowserPlace(conversations: Conversation[] | undefined): Place {
  const address = (id: string) => `#${new URLSearchParams({ conversation: id })}`;
  const [id, setId] = useState(conversationInAddress);
  const latest = conversations && (conversations.find(standsAlone)?.id ?? null);

  useEffect(() => {
    const follow = () => setId(conversationInAddress());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);

  // Written into the address, or the page would jump to whichever conversation spoke last.
  useEffect(() => {
    if (!id && latest) location.replace(address(latest));
  }, [id, latest]);

  return {
    id: id || latest,
    candidates: [],
    open: (next) => (location.hash = next ? address(next) : ''),
  };
}

export function useHostPlace(conversations: Conversation[] | undefined): Place {
  const { transport, change, revision } = useEngine();
  const [binding, setBinding] = useState<Binding>();
  const [chosen, setChosen] = useState('');

  useEffect(() => {
    if (!binding) transport.call({ op: 'binding' }).then(setBinding, () => {});
  }, [transport, revision, binding]);

  const { thread = null, conversation: bound = null } = binding ?? {};
  const hasOwn = conversations?.some(({ id }) => id === thread);
  const isProvisional = thread !== null && !hasOwn;
  const tasks = (isProvisional ? (conversations ?? []) : []).filter(
    ({ agent, relation, created }) =>
      agent === 'codex' && relation === 'root' && created >= openedAt - DOUBTFUL_MS,
  );
  const candidates = bound ? [] : tasks;

  function bind(conversation: string) {
    setBinding({ thread, conversation });
    setChosen('');
    void change({ op: 'bind', conversation });
  }

  // Only a task that begins alone, while this panel is in view, is taken without asking.
  const sole =
    candidates.length === 1 && candidates[0]!.created >= openedAt ? candidates[0]!.id : null;
  useLayoutEffect(() => {
    if (sole && !document.hidden && innerWidth > 0) bind(sole);
  }, [sole]);

  return {
    id: chosen || (binding && (isProvisional ? (bound ?? thread) : thread)),
    candidates,
    open: (next) => (tasks.some(({ id }) => id === next) ? bind(next) : setChosen(next)),
  };
}

/** Side chats and subagents are reached through their parent. */
export const standsAlone = ({ relation }: Conversation) =>
  relation === 'root' || relation === 'fork';
