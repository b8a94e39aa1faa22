// A passing message. A modal dialog hides the page beneath it, so each has a place for it too.

import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';

const SHOWN_MS = 5000;

export const ToastContext = createContext<{ text: string } | null>(null);

export function useToast() {
  const [toast, setToast] = useState<{ text: string } | null>(null);
  useEffect(() => {
    const timer = setTimeout(setToast, SHOWN_MS, null);
    return () => clearTimeout(timer);
  }, [toast]);
  return [toast, setToast] as const;
}

export function Toast() {
  const toast = useContext(ToastContext);
  return (
    <div class="toast" role="status">
      {toast && <p>{toast.text}</p>}
    </div>
  );
}
