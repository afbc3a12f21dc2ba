// Select bars on the roll: drag, tap the first and the last, click a section, use the arrow keys, or type them.
import { $, shape } from "./dom.js";

const TOUCH = matchMedia("(pointer: coarse)");

export class BarSelection {
  /** `onPick` is given the first step of the bars that the user picks, and `onMark` any range's ends. */
  constructor(roll, onPick, onMark) {
    this.onMark = onMark;
    this.roll = roll;
    this.onPick = onPick;
    this.lowest = roll.data.firstBar;
    this.highest = this.lowest + roll.data.bars.length - 1;
    this.shade = roll.svg.appendChild(shape("rect", { class: "selected", height: roll.height }));
    this.#listen();
    this.select(null);
  }

  /** The first and last bar, or null. */
  get range() {
    return this.anchor === null ? null : [this.anchor, this.head].sort((a, b) => a - b);
  }

  /** The step at which a bar begins. */
  stepOf(bar) {
    return this.roll.data.bars[Math.max(bar - this.lowest, 0)] ?? this.roll.data.end;
  }

  barAt(step) {
    return this.lowest + Math.max(0, this.roll.data.bars.findLastIndex((line) => line <= step));
  }

  select(anchor, head = anchor) {
    this.#mark(anchor, head);
    [$("first-bar").value, $("last-bar").value] = this.range ?? ["", ""];
  }

  #mark(anchor, head) {
    const within = (bar) => (bar === null ? null : Math.max(this.lowest, Math.min(this.highest, bar)));
    [this.anchor, this.head] = [within(anchor), within(head)];
    const [first, last] = this.range ?? ["", ""];
    const [start, end] = this.range ? [this.stepOf(first), this.stepOf(last + 1)] : [0, 0];
    this.shade.setAttribute("x", this.roll.x(start));
    this.shade.setAttribute("width", this.roll.x(end - start));
    const bars = first === last ? `bar ${first}` : `bars ${first}–${last}`;
    const how = TOUCH.matches ? "Tap a first and a last bar to change" : "Drag across bars to change";
    $("selection").textContent = this.range ? `Selected ${bars}` : how;
    $("vary-scope").textContent = this.range ? `Vary ${bars}` : "Vary every bar";
    $("add-scope").textContent = this.range ? `Add a part in ${bars}` : "Add a part";
    this.onMark(start, end);
  }

  #listen() {
    const { svg, box } = this.roll;
    const under = (event) => this.barAt(this.roll.stepAt(event));
    // A finger that drags scrolls the roll, and then its pointer is cancelled and never comes up.
    svg.onpointerdown = (event) => {
      if (event.pointerType === "touch" || event.button || this.roll.sectionAt(event)) return;
      svg.setPointerCapture(event.pointerId);
      this.select(event.shiftKey ? (this.anchor ?? under(event)) : under(event), under(event));
    };
    svg.onpointermove = (event) => {
      if (event.pointerType === "touch" || !svg.hasPointerCapture(event.pointerId)) return;
      this.select(this.anchor, under(event));
      this.reveal();
    };
    svg.onpointerup = (event) => {
      const isClick = !svg.hasPointerCapture(event.pointerId) || event.pointerType === "touch";
      const [start, end] = (isClick && this.roll.sectionAt(event)) || [];
      if (end) {
        this.select(this.barAt(start), this.barAt(end - 1));
      } else if (event.pointerType === "touch") {
        const isSecondTap = this.anchor !== null && this.anchor === this.head;
        this.select(isSecondTap ? this.anchor : under(event), under(event));
      }
      if (this.range) this.onPick(this.stepOf(this.range[0]));
    };
    box.onkeydown = (event) => this.#press(event);
    $("first-bar").oninput = $("last-bar").oninput = () => this.#type();
  }

  #press(event) {
    const from = this.head ?? this.lowest - 1;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: this.lowest, End: this.highest }[event.key];
    if (event.key === "Escape") this.select(null);
    if (event.key === "Enter") $("recompose").click();
    if (to === undefined) return;
    event.preventDefault();
    this.select(event.shiftKey ? (this.anchor ?? to) : to, to);
    this.onPick(this.stepOf(this.range[0]));
    this.reveal();
  }

  /** The fields are left as they are, since the user may be halfway through a number. */
  #type() {
    const typed = [$("first-bar").value, $("last-bar").value].filter(Boolean).map(Math.round);
    this.#mark(typed[0] ?? null, typed.at(-1) ?? null);
    if (this.range) this.reveal();
  }

  reveal() {
    const { svg, box, data } = this.roll;
    const [left, right] = [this.head, this.head + 1].map((bar) => (this.stepOf(bar) / data.end) * svg.clientWidth);
    const room = box.clientWidth - this.roll.keys.clientWidth;
    box.scrollLeft = Math.min(left, Math.max(box.scrollLeft, right - room));
  }
}
