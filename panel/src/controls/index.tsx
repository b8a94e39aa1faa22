// The small controls that the whole page shares.

import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { t } from '../strings';
import { Toast } from '../Toast';
import { Icon, type IconName } from './Icon';

export { Icon, type IconName };

export function IconButton(props: {
  icon: IconName;
  label: string;
  onClick(): void;
  class?: string;
}) {
  const { icon, label, onClick } = props;
  return (
    <button
      class={`icon-button ${props.class ?? ''}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Switch(props: {
  label: string;
  hint?: string;
  on: boolean;
  onChange(on: boolean): void;
}) {
  const id = useId();
  return (
    <div class="switch">
      <span>
        <label for={id}>{props.label}</label>
        {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
      </span>
      <button
        id={id}
        role="switch"
        aria-checked={props.on}
        aria-describedby={props.hint && `${id}-hint`}
        onClick={() => props.onChange(!props.on)}
      />
    </div>
  );
}

export function Segments<Value extends string>(props: {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange(value: NoInfer<Value>): void;
}) {
  return (
    <div class="segments" role="group" aria-label={props.label}>
      {(Object.keys(props.options) as Value[]).map((value) => (
        <button
          key={value}
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {props.options[value]}
        </button>
      ))}
    </div>
  );
}

export function Notice(props: {
  tone: 'info' | 'success' | 'warning' | 'danger';
  icon?: IconName;
  children: ComponentChildren;
  onDismiss?(): void;
}) {
  return (
    <div class={`notice ${props.tone}`}>
      <Icon name={props.icon ?? (props.tone === 'info' ? 'info' : 'alert')} />
      <div>{props.children}</div>
      {props.onDismiss && (
        <IconButton icon="close" label={t('dismiss')} onClick={props.onDismiss} />
      )}
    </div>
  );
}

/** More IDs than this are counted, since nobody would click through them. */
const MAX_ID_BUTTONS = 4;

export function IdButtons({ ids, onJump }: { ids: string[]; onJump(id: string): void }) {
  return (
    <span class="ids">
      {ids.slice(0, MAX_ID_BUTTONS).map((id) => (
        <button key={id} class="id" onClick={() => onJump(id)}>
          {id}
        </button>
      ))}
      {ids.length > MAX_ID_BUTTONS && t('and-more', { count: ids.length - MAX_ID_BUTTONS })}
    </span>
  );
}

export function Empty(props: {
  icon: IconName;
  title: string;
  hint: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.hint}</p>
      {props.children}
    </div>
  );
}

/** Modal for as long as it is rendered. The browser traps the focus, closes it on Escape and gives the focus back. */
export function Dialog(props: {
  class: string;
  label: string;
  onClose(): void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={props.class}
      aria-label={props.label}
      onClose={({ currentTarget }) => currentTarget.isConnected && props.onClose()}
      onMouseDown={({ target }) => target === dialog.current && props.onClose()}
    >
      {props.children}
    </dialog>
  );
}

/** A dialog with a title and a button to close it. */
export function Sheet(props: { title: string; onClose(): void; children: ComponentChildren }) {
  return (
    <Dialog class="sheet" label={props.title} onClose={props.onClose}>
      <header>
        <h2>{props.title}</h2>
        <IconButton icon="close" label={t('close')} onClick={props.onClose} />
      </header>
      {props.children}
      <Toast />
    </Dialog>
  );
}

/** A button that says whether what it does is in force. */
export function Toggle(props: {
  icon: IconName;
  label: string;
  hint?: string;
  on: boolean;
  onChange(on: boolean): void;
}) {
  const { icon, label, hint, on, onChange } = props;
  return (
    <button class="button" aria-pressed={on} title={hint} onClick={() => onChange(!on)}>
      <Icon name={icon} />
      {label}
    </button>
  );
}

/** Listens to the page's keys, except while the user is typing. `handle` says whether it took the key. */
export function useKeys(handle: (event: KeyboardEvent) => boolean) {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const typing =
        event.target instanceof Element && event.target.matches('input, textarea, select');
      if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && handle(event))
        event.preventDefault();
    };
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  });
}

/** When one control replaces another, the focus must follow or the keyboard is left nowhere. */
export function useFocusOnChange<Target extends HTMLElement>(state: boolean) {
  const [target, earlier] = [useRef<Target>(null), useRef(state)];
  useLayoutEffect(() => {
    if (earlier.current !== state) target.current?.focus();
    earlier.current = state;
  }, [state]);
  return target;
}
