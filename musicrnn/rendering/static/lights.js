// Keep a score and a roll in time with their sound. A step is a 24th of a quarter note.

/** Converts between steps and seconds, given rising [step, seconds] pairs. */
export class Timeline {
  constructor(pairs) {
    this.pairs = pairs;
  }

  stepAt(seconds) {
    return this.#convert(seconds, 1, 0);
  }

  secondsAt(step) {
    return Math.max(0, this.#convert(step, 0, 1));
  }

  #convert(value, from, to) {
    let low = 0;
    let high = this.pairs.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.pairs[middle][from] <= value) low = middle;
      else high = middle;
    }
    const [a, b] = [this.pairs[low], this.pairs[high]];
    return a[to] + ((value - a[from]) * (b[to] - a[to])) / (b[from] - a[from] || 1);
  }
}

/** Gives the class "lit" to each note under `root` from its data-on step until its data-off. */
export class Lights {
  constructor(root) {
    this.notes = [...root.querySelectorAll("[data-on]")].map((element) => ({
      element,
      on: Number(element.dataset.on),
      off: Number(element.dataset.off),
      lit: false,
    }));
  }

  /** Lights the notes at a step, or none for null. Returns one that has just lit, if any has. */
  show(step) {
    let fresh;
    for (const note of this.notes) {
      const lit = step !== null && note.on <= step && step < note.off;
      if (lit === note.lit) continue;
      note.lit = note.element.classList.toggle("lit", lit);
      if (lit) fresh = note.element;
    }
    return fresh;
  }
}
