// What every part of the page needs: elements, the server, and messages in place.

export const $ = (id) => document.getElementById(id);

/** Makes an element. Children that are strings stay text. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Calls the studio, and throws its message if it refuses. A body is FormData, or becomes JSON. */
export async function api(path, body, method = body ? "POST" : "GET") {
  const isJson = body && !(body instanceof FormData);
  const json = isJson && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, body, ...json }).catch(() => {
    throw new Error("The studio does not answer. Start it again with: musicrnn studio");
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

/** Waits until the studio has made a file, and throws its reason if it cannot. */
export async function prepare(url) {
  const response = await fetch(url, { method: "HEAD" }).catch(() => null);
  if (!response?.ok) await api(url);
}

export function notice(kind, text, ...more) {
  return make("p", { className: `notice ${kind}` }, capital(text), ...more);
}

/** Runs a job while its button shows that it is busy, and puts its warnings or error in `box`. */
export async function attempt(button, box, job, reword = (text) => text) {
  if (button?.ariaBusy) return;
  box.replaceChildren();
  button?.setAttribute("aria-busy", true);
  try {
    const result = await job();
    box.append(...(result?.warnings ?? []).map((text) => notice("caution", reword(text))));
  } catch (error) {
    box.append(notice("problem", reword(error.message, true)));
    box.scrollIntoView({ block: "nearest" });
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

export const labelOf = (input) => input?.labels?.[0]?.querySelector("span")?.textContent;

/** Returns a form's filled fields. The browser reports a mistyped number as a blank one. */
export function filled(form) {
  for (const input of form.elements) {
    input.removeAttribute("aria-invalid");
    if (input.validity.badInput) throw new Error(`--${input.name}: give a number.`);
  }
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
}

/** Puts a form's labels in place of the options that a message names, and marks the fields at fault. */
export function inWordsOf(form) {
  return (text, isError) =>
    text.replace(/(?<!\S)-m\b/g, "Style").replace(/(?<!\S)--([a-z_-]+)/g, (option, name) => {
      const input = form.elements[name.replaceAll("-", "_")];
      if (!labelOf(input)) return option;
      if (isError && (input.value || input.validity.badInput) && (input.type !== "checkbox" || input.checked)) {
        input.setAttribute("aria-invalid", true);
        input.closest("details")?.setAttribute("open", "");
      }
      return labelOf(input);
    });
}

/** Lets files be dropped on an element. */
export function acceptDrops(element, onDrop) {
  element.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  };
  element.ondragleave = () => element.classList.remove("dropping");
  element.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.remove("dropping");
    onDrop(event.dataTransfer);
  };
}
