// The page that `musicrnn render -o x.html` writes: one take at a time, with its player.
import { onSpaceBar } from "./keys.js";
import { Lights, Timeline } from "./lights.js";
import { Looping } from "./looping.js";
import { Roll, partClass } from "./roll.js";

const TYPES = { mid: "audio/midi", mp3: "audio/mpeg", ogg: "audio/ogg", musicxml: "application/xml" };
const $ = (id) => document.getElementById(id);
const takes = JSON.parse($("takes").textContent);
const phone = matchMedia("(max-width: 640px)");
const audio = $("audio");
const bytesOf = (suffix) => Uint8Array.from(atob(take.files[suffix]), (c) => c.charCodeAt(0));
const looping = new Looping(audio, $("loop"), async () => bytesOf("mp3").buffer);
let take, timeline, roll, scoreLights, litLine, frame;

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function fileUrl(suffix) {
  take.urls ??= {};
  return (take.urls[suffix] ??= URL.createObjectURL(new Blob([bytesOf(suffix)], { type: TYPES[suffix] })));
}

function showTake(index) {
  const wasPlaying = !audio.paused;
  take = takes[index];
  timeline = new Timeline(take.timeline);
  [...$("tabs").children].forEach((tab, i) => tab.setAttribute("aria-pressed", i === index));
  $("title").textContent = take.title;
  $("facts").replaceChildren();
  for (const textContent of take.facts) add($("facts"), "li", { textContent });
  $("legend").replaceChildren();
  take.roll.parts.forEach(({ name }, i) => {
    add($("legend"), "li", { textContent: name || `Part ${i + 1}`, className: partClass(take.roll, i) });
  });
  for (const link of $("downloads").querySelectorAll("a")) {
    link.hidden = !take.files[link.dataset.suffix];
    if (link.hidden) continue;
    link.href = fileUrl(link.dataset.suffix);
    link.download = `${take.title}${takes.length > 1 ? `-${index + 1}` : ""}.${link.dataset.suffix}`;
  }
  roll = new Roll($("roll"), take.roll);
  showScore();
  audio.src = fileUrl("mp3");
  looping.set(take.loop ? [take.roll.loopStart, take.roll.end].map((step) => timeline.secondsAt(step)) : null);
  if (wasPlaying) play();
}

function showScore() {
  const fitsPhone = phone.matches && take.phoneScore;
  $("score").innerHTML = fitsPhone ? take.phoneScore : take.score;
  $("score").classList.toggle("wide", !fitsPhone);
  scoreLights = new Lights($("score"));
}

function play() {
  // A pause or another take may interrupt the start, which is no fault.
  audio.play().catch((error) => ($("problem").hidden = error.name === "AbortError"));
}

function toggle() {
  if (audio.paused) play();
  else audio.pause();
}

function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

function update() {
  const [now, length] = [audio.currentTime, audio.duration || 0];
  const step = audio.ended || (audio.paused && now === 0) ? null : timeline.stepAt(now);
  $("play").setAttribute("aria-label", audio.paused ? "Play" : "Pause");
  $("time").textContent = `${clock(now)} / ${clock(length)}`;
  Object.assign($("seek"), { max: length, value: now });
  roll.show(step);
  follow(scoreLights.show(step)?.closest(".system"));
  cancelAnimationFrame(frame);
  if (!audio.paused) frame = requestAnimationFrame(update);
}

/** Turns the page as the music reaches a new line, unless the reader is looking elsewhere. */
function follow(line) {
  if (!line || line === litLine) return;
  const before = litLine?.getBoundingClientRect();
  litLine = line;
  const { top, bottom } = line.getBoundingClientRect();
  const wasInView = before && before.bottom > 0 && before.top < innerHeight;
  if (wasInView && (top < 80 || bottom > innerHeight)) scrollBy({ top: top - 110 });
}

function seekTo(step) {
  audio.currentTime = timeline.secondsAt(step) + 0.002;
}

$("tabs").hidden = takes.length < 2;
takes.forEach((_, i) => add($("tabs"), "button", { textContent: `Take ${i + 1}`, onclick: () => showTake(i) }));
for (const event of ["play", "pause", "seeking", "durationchange", "ended"]) {
  audio.addEventListener(event, update);
}
$("play").onclick = toggle;
$("seek").oninput = () => (audio.currentTime = $("seek").value);
$("roll").onclick = (event) => seekTo(roll.stepAt(event));
$("score").onclick = (event) => {
  const note = event.target.closest("[data-on]");
  if (note) seekTo(Number(note.dataset.on));
};
onSpaceBar(toggle);
phone.onchange = showScore;
showTake(0);
