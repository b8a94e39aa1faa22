// Which agents are connected, and what `cam doctor` finds.

import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { AgentStatus, Setup, SetupRequest } from '../api';
import { useEngine, useLive } from './engine';

/** The checks read the agents' files, which seldom change. */
const RECHECK_GAP_MS = 15_000;

export type SetupState = ReturnType<typeof useSetup>;

/** Looking at every stored file takes a while, so that is done only while the dialog `isOpen`. */
export function useSetup(isOpen: boolean) {
  const { transport, say } = useEngine();
  const request = { op: 'setup', skips_files: !isOpen } as const;
  const reading = useLive(request, RECHECK_GAP_MS);
  const [setup, setSetup] = useState<Setup>();
  const [toRestart, setToRestart] = useState<AgentStatus | null>(null);
  useLayoutEffect(() => reading.value && setSetup(reading.value), [reading.value]);

  // Traffic that passes the engine by causes no event, so coming back to the panel is the moment to look.
  const recheck = () => void transport.call(request).then(setSetup, () => {});
  useEffect(() => {
    addEventListener('focus', recheck);
    return () => removeEventListener('focus', recheck);
  }, [isOpen]);

  async function change(wish: Exclude<SetupRequest, { op: 'setup' }>) {
    const answer = await transport.call(wish).catch(say);
    if (!answer) return;
    setSetup(answer);
    setToRestart(answer.agents.find((agent) => agent.restart_needed) ?? null);
  }

  return {
    agents: setup?.agents.filter(({ found }) => found) ?? [],
    findings: setup?.findings ?? [],
    /** Whether the findings cover the stored files. */
    isComplete: reading.request?.op === 'setup' && !reading.request.skips_files && !!reading.value,
    toRestart,
    dismissRestart: () => setToRestart(null),
    isRemovable: ({ name }: AgentStatus) => setup?.removable.includes(name) ?? false,
    hides: ({ name }: AgentStatus) => setup?.hiding.includes(name) ?? false,
    connect: ({ name }: AgentStatus, on: boolean) => change({ op: 'connect', agent: name, on }),
    remove: ({ name }: AgentStatus) => change({ op: 'remove', agent: name }),
    /** How many of its processes are connected now, as under `cam run`. */
    openCount: ({ name }: AgentStatus) => setup?.open.filter((one) => one === name).length ?? 0,
  };
}
