// The sound of the take on the stage, and its transport.
import { $, attempt, prepare } from "./dom.js";
import { onSpaceBar } from "./listening/keys.js";
import { Looping } from "./listening/looping.js";

const audio = $("audio");
const looping = new Looping(audio, $("repeat"), async (url) => (await fetch(url)).arrayBuffer());
let onTime = () => {};
let frame;

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function update() {
  const [now, length] = [audio.currentTime, audio.duration || 0];
  const isWaiting = !audio.paused && audio.readyState < audio.HAVE_CURRENT_DATA;
  $("play").ariaLabel = audio.paused ? "Play" : "Pause";
  $("play").classList.toggle("waiting", isWaiting);
  $("time").textContent = `${clock(now)} / ${clock(length)}`;
  Object.assign($("seek"), { max: length, value: now });
  onTime(audio.ended || (audio.paused && now === 0) ? null : now);
  cancelAnimationFrame(frame);
  if (!audio.paused) frame = requestAnimationFrame(update);
}

/** `listener` is told the time in seconds at each frame, or null at rest. `loop` is its start and end. */
export function load(url, loop, listener) {
  onTime = listener;
  audio.src = url;
  looping.set(loop);
  update();
}

/** Goes on from the same place with another mix or, if `loop` is given, with the whole after its opening. */
export function swap(url, loop) {
  const [seconds, wasPlaying] = [audio.currentTime, isPlaying() || (loop !== undefined && audio.ended)];
  if (loop) looping.set(loop);
  audio.src = url;
  seek(seconds);
  if (wasPlaying) play();
}

export function unload() {
  onTime = () => {};
  audio.removeAttribute("src");
  audio.load();
  update();
}

export const isPlaying = () => !audio.paused;
export const seek = (seconds) => (audio.currentTime = seconds);
// A start can be cut short by a pause or another take. A real fault comes as an error event.
export const play = () => audio.src && audio.play().catch(update);
export const togglePlay = () => (audio.paused ? play() : audio.pause());

async function explainSilence() {
  audio.pause();
  await prepare(audio.src);
  throw new Error("This browser cannot play the sound. Download it below.");
}

for (const event of ["play", "pause", "seeking", "durationchange", "ended"]) audio.addEventListener(event, update);
audio.onerror = () => attempt(null, $("edit-notices"), explainSilence);
$("play").onclick = togglePlay;
onSpaceBar(togglePlay);
$("seek").oninput = () => seek($("seek").value);
