// A loop with no gap, after an intro that plays once. An audio element can do neither, so while
// Repeat is on it runs muted as the clock and the controls, and Web Audio makes the sound.

export class Looping {
  /** `bytesOf` gives a promise of the file at the element's address. */
  constructor(audio, checkbox, bytesOf) {
    Object.assign(this, { audio, checkbox, bytesOf, points: null, source: null });
    for (const event of ["playing", "seeked"]) audio.addEventListener(event, () => this.isFollowing || this.#start());
    for (const event of ["pause", "emptied"]) audio.addEventListener(event, () => audio.ended || this.#stop());
    audio.addEventListener("ended", () => this.#goRound());
    checkbox.addEventListener("change", () => this.set(this.points, checkbox.checked));
  }

  /** `points` are the loop's start and end in seconds, or null for a piece that simply starts again. */
  set(points, isOn = Boolean(points)) {
    this.points = points;
    this.checkbox.checked = isOn;
    this.audio.loop = isOn && !points;
    this.#start();
  }

  /** The place in the piece that is sounding, in seconds. */
  get seconds() {
    const [start, end] = this.points;
    const played = this.context.currentTime - this.zero;
    return played < end ? played : start + ((played - start) % (end - start));
  }

  async #start() {
    const { audio, points } = this;
    const url = audio.src;
    this.#stop();
    if (!points || !this.checkbox.checked || audio.paused) return;
    this.context ??= new AudioContext();
    if (this.url !== url) [this.url, this.sound] = [url, this.bytesOf(url).then((bytes) => this.context.decodeAudioData(bytes))];
    const [buffer] = await Promise.all([this.sound, this.context.resume()]).catch(() => []);
    if (!buffer || this.source || audio.src !== url || audio.paused || !this.checkbox.checked) return;
    this.source = new AudioBufferSourceNode(this.context, { buffer, loop: true, loopStart: points[0], loopEnd: points[1] });
    this.source.connect(this.context.destination);
    this.source.start(0, audio.currentTime);
    this.zero = this.context.currentTime - audio.currentTime;
    audio.muted = true;
  }

  #stop() {
    this.source?.stop();
    this.source = null;
    this.audio.muted = this.isFollowing = false;
  }

  /** The element has come to its end, and goes to where the sound is. */
  async #goRound() {
    if (!this.points || !this.checkbox.checked) return this.#stop();
    const [start, end] = this.points;
    this.isFollowing = Boolean(this.source);
    this.audio.currentTime = this.source && this.seconds < (start + end) / 2 ? this.seconds : start;
    await this.audio.play().catch(() => {});
    setTimeout(() => (this.isFollowing = false), 200); // by when the events of that jump have come
  }
}
