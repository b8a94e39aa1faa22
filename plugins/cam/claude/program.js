// How the mod runs cam. `cam install` writes its own version of this file, which names the binary itself.

export const program = (root) =>
  root.includes('\\') ? ['cmd', '/d', '/c', `${root}\\libexec\\cam.cmd`] : [`${root}/libexec/cam`];
export const env = {};
/** Under `cam run` the process has its route already, and this stands in for the answer of `cam hook`. */
export const run = null;
