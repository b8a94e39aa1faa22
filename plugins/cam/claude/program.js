// How the mod runs cam. `cam install` writes its own version of this file, which names the binary itself.

export const program = (root) =>
  root.includes('\\') ? ['cmd', '/d', '/c', `${root}\\libexec\\cam.cmd`] : [`${root}/libexec/cam`];
export const env = {};
