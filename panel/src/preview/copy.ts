// Copies text from the page. Hosts may block the clipboard API, but not copying a selection.

/** Returns whether the element's text was copied. If not, it stays selected for the user to copy. */
export function copyTextOf(element: HTMLElement): boolean {
  getSelection()?.selectAllChildren(element);
  const isCopied = document.execCommand('copy');
  if (isCopied) getSelection()?.removeAllRanges();
  return isCopied;
}
