// A take's versions form a tree, since any of them can be changed. Undo and Redo walk along it.

const undone = new Map(); // by "take/version": the version from which Undo last led there

export const versionOf = (take) => take.versions[take.version - 1];

/** The version that Undo leads to, if any. */
export const undoTarget = (take) => versionOf(take).parent;

/** The version that Redo leads to, if any: the one that was undone, or else the latest made from this. */
export function redoTarget(take) {
  const latest = take.versions.findLastIndex(({ parent }) => parent === take.version) + 1;
  return undone.get(`${take.id}/${take.version}`) ?? (latest || null);
}

export function noteUndo(take) {
  undone.set(`${take.id}/${undoTarget(take)}`, take.version);
}

/** A line for each version, which says what it was made from unless that is the line before. */
export function versionLabels(take) {
  return take.versions.map(({ label, parent }, i) => `${i + 1}. ${label}${parent && parent !== i ? ` (from ${parent})` : ""}`);
}
