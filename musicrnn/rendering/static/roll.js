// A piano roll in SVG, drawn from musicrnn.rendering.roll.roll_data and styled by music.css.
import { Lights } from "./lights.js";

const BLACK_KEYS = [1, 3, 6, 8, 10];
const PIXELS_A_STEP = 0.7; // at least; a short piece is stretched to fill its box

function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** The class that gives a part its colour. */
export function partClass(data, index) {
  return data.parts[index].drums ? "drums" : `part-${index % 12}`;
}

export class Roll {
  /** Fills `box`, which scrolls sideways when the piece is long. */
  constructor(box, data) {
    this.box = box;
    this.data = data;
    const pitches = [...new Set(data.notes.map((note) => note[2]))];
    this.high = Math.max(...pitches) + 2;
    this.low = Math.min(Math.min(...pitches) - 2, this.high - 16);
    this.row = Math.max(3, Math.min(8, Math.floor(220 / (this.high - this.low + 1))));
    this.band = data.sections.length ? 24 : 0; // the height of the sections, at the top
    this.top = this.band + (data.chords.length ? 38 : 22);
    this.height = this.y(this.low - 1);

    box.classList.add("roll");
    box.replaceChildren();
    this.keys = draw(box, "svg", { class: "keys", height: this.height, "aria-hidden": true });
    this.svg = draw(box, "svg", { class: "sheet", height: this.height, role: "img" });
    this.svg.setAttribute("aria-label", `Piano roll of ${data.notes.length} notes`);
    this.svg.style.minWidth = `${Math.max(data.end * PIXELS_A_STEP, data.bars.length * 44)}px`;
    this.#drawKeys();
    this.#drawBars();
    this.#drawSections();
    this.#drawNotes();
    if (data.loopStart) {
      const mark = draw(this.svg, "svg", { class: "loop-start", x: this.x(data.loopStart), overflow: "visible" });
      draw(mark, "rect", { width: 3, height: this.height });
      draw(mark, "text", { x: 6, y: this.height - 4 }, "Loops from here");
    }
    this.playhead = draw(this.svg, "rect", { class: "playhead", width: 2, height: this.height });
    this.lights = new Lights(this.svg);
    this.show(null);
  }

  x(step) {
    return `${(100 * step) / this.data.end}%`;
  }

  y(pitch) {
    return this.top + (this.high - pitch) * this.row;
  }

  /** The step under a pointer event. */
  stepAt(event) {
    const { left, width } = this.svg.getBoundingClientRect();
    return Math.max(0, Math.min(1, (event.clientX - left) / width)) * this.data.end;
  }

  /** The start and end of the section whose band is under a pointer event, if any. */
  sectionAt(event) {
    const step = this.stepAt(event);
    const isOnBand = event.clientY - this.svg.getBoundingClientRect().top < this.band;
    return isOnBand ? this.data.sections.find(([start, end]) => start <= step && step < end) : undefined;
  }

  /** Moves the playhead to a step and keeps it in view, or hides it for null. */
  show(step) {
    this.lights.show(step);
    this.playhead.style.visibility = step === null ? "hidden" : "visible";
    if (step === null) return;
    this.playhead.setAttribute("x", this.x(Math.min(step, this.data.end)));
    const place = (step / this.data.end) * this.svg.clientWidth - this.box.scrollLeft;
    if (place < 0 || place > 0.85 * this.box.clientWidth) this.box.scrollLeft += place - 40;
  }

  #drawKeys() {
    for (let pitch = this.low; pitch <= this.high; pitch++) {
      const y = this.y(pitch);
      if (BLACK_KEYS.includes(pitch % 12)) {
        draw(this.svg, "rect", { class: "black-key", y, width: "100%", height: this.row });
      } else if (pitch % 12 === 0) {
        draw(this.svg, "rect", { class: "line", y: y + this.row - 1, width: "100%", height: 1 });
        draw(this.keys, "text", { x: 6, y: y + this.row }, `C${pitch / 12 - 1}`);
      }
    }
  }

  #drawBars() {
    this.data.bars.forEach((step, index) => {
      const [x, number] = [this.x(step), index + this.data.firstBar];
      draw(this.svg, "rect", { class: "line", x, width: 1, height: this.height });
      if (number) draw(this.svg, "text", { x, dx: 5, y: this.band + 15 }, number);
    });
    let free = 0; // the step from which the next symbol has room
    for (const [step, symbol] of this.data.chords) {
      if (step < free) continue;
      draw(this.svg, "text", { class: "symbol", x: this.x(step), dx: 5, y: this.band + 31 }, symbol);
      free = step + (9 * symbol.length + 6) / PIXELS_A_STEP;
    }
  }

  #drawSections() {
    for (const [start, end, name] of this.data.sections) {
      const band = draw(this.svg, "svg", { x: this.x(start), width: this.x(end - start), height: this.band });
      draw(band, "rect", { class: "section", width: "100%", height: this.band - 2 });
      draw(band, "text", { class: "symbol", x: 5, y: 16 }, name);
    }
  }

  #drawNotes() {
    this.layers = this.data.parts.map(() => draw(this.svg, "g", {})); // one for each part
    this.svg.append(...[...this.layers].reverse()); // the first on top
    for (const [on, off, pitch, part, velocity] of this.data.notes) {
      draw(this.layers[part], "rect", {
        class: `note ${partClass(this.data, part)}`,
        x: this.x(on),
        y: this.y(pitch),
        width: this.x(Math.max(off - on - 1, 1)),
        height: this.row,
        rx: 1.5,
        "fill-opacity": Math.min(1, 0.45 + velocity / 180).toFixed(2),
        "data-on": on,
        "data-off": off,
      });
    }
  }
}
