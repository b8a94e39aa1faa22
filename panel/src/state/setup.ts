// Which agents are connected, and what `cam doctor` finds.

import { useEffect, useState } from 'preact/hooks';
import type { AgentStatus, SetupRequest } from '../api';
import { useEngine, useLive } from './engine';

/** The checks read the agents' files, which seldom change. */
const RECHECK_GAP_MS = 15_000;

export type SetupState = ReturnType<typeof useSetup>;

export function useSetup() {
  const { transport, say } = useEngine();
  const { value } = useLive({ op: 'setup' }, RECHECK_GAP_MS);
  const [setup, setSetup] = useState(value);
  const [toRestart, setToRestart] = useState<AgentStatus | null>(null);
  useEffect(() => setSetup(value), [value]);

  // Traffic that passes the engine by causes no event, so coming back to the panel is the moment to look.
  const recheck = () => void transport.call({ op: 'setup' }).then(setSetup, () => {});
  useEffect(() => {
    addEventListener('focus', recheck);
    return () => removeEventListener('focus', recheck);
  }, []);

  async function change(request: Exclude<SetupRequest, { op: 'setup' }>) {
    const answer = await transport.call(request).catch(say);
    if (!answer) return;
    setSetup(answer);
    setToRestart(answer.agents.find((agent) => agent.restart_needed) ?? null);
  }

  return {
    agents: setup?.agents.filter(({ found }) => found) ?? [],
    findings: setup?.findings ?? [],
    isRead: setup !== undefined,
    toRestart,
    dismissRestart: () => setToRestart(null),
    isRemovable: ({ name }: AgentStatus) => setup?.removable.includes(name) ?? false,
    hides: ({ name }: AgentStatus) => setup?.hiding.includes(name) ?? false,
    connect: ({ name }: AgentStatus, on: boolean) => change({ op: 'connect', agent: name, on }),
    remove: ({ name }: AgentStatus) => change({ op: 'remove', agent: name }),
    recheck,
  };
}
