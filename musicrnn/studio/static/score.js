// The score of the version on the stage. It scrolls in a box of its own, so the page stays put.
import { $, api, make, notice } from "./dom.js";
import { Lights } from "./listening/lights.js";

const READING_MS = 4000; // after the user has scrolled, the score stays where they put it
const box = $("score");
const phone = matchMedia("(max-width: 640px)");
const styles = new CSSStyleSheet();
document.adoptedStyleSheets = [styles];
let source = null; // { path, barAt, seekTo }
let lights, litLine;
let scrolledAt = -Infinity;

export function clearScore(text = "") {
  source = lights = null;
  box.replaceChildren(make("p", { className: "hint" }, text));
}

/** `barAt` gives the roll's number for a step, and `seekTo` is told the step of a clicked note. */
export function showScore(path, barAt, seekTo) {
  source = { path, barAt, seekTo };
  engrave();
}

/** Lights the notes at a step, or none for null, and keeps their line in view. */
export function lightScore(step) {
  const line = lights?.show(step)?.closest(".system");
  if (!line || line === litLine || performance.now() < scrolledAt + READING_MS) return;
  litLine = line;
  const [frame, place] = [box, line].map((element) => element.getBoundingClientRect());
  const isInView = place.top >= frame.top && place.bottom <= Math.min(frame.bottom, innerHeight);
  if (!isInView) box.scrollBy({ top: place.top - frame.top - 16 });
}

async function engrave() {
  const asked = source;
  if (!asked || !$("score-fold").open) return;
  const url = `/page/${asked.path}/${phone.matches ? "narrow" : "wide"}-score`;
  const { svg, message } = await api(url).catch((error) => error);
  if (asked !== source) return;
  if (!svg) return box.replaceChildren(notice("problem", message));
  // The page's policy forbids style elements, so the engraver's rules move to a style sheet.
  const rules = /<style[^>]*>(.*?)<\/style>/gs;
  styles.replaceSync([...svg.matchAll(rules)].map((match) => match[1]).join("\n"));
  box.innerHTML = svg.replace(rules, "");
  lights = new Lights(box);
  numberAsTheRoll();
}

/** A score gives a pickup no number, and the roll does. Two numberings on one page would mislead. */
function numberAsTheRoll() {
  for (const number of box.querySelectorAll(".mNum tspan:not(:has(*))")) {
    const note = number.closest(".measure").querySelector("[data-on]");
    number.textContent = note ? source.barAt(Number(note.dataset.on)) : "";
  }
}

box.onclick = (event) => {
  const note = event.target.closest("[data-on]");
  if (note) source.seekTo(Number(note.dataset.on));
};
for (const event of ["wheel", "touchmove"]) {
  box.addEventListener(event, () => (scrolledAt = performance.now()), { passive: true });
}
$("score-fold").ontoggle = phone.onchange = engrave;
