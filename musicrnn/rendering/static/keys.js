// The space bar, for any page that plays.

const TEXT_FIELDS = "textarea, input:not([type=range], [type=checkbox], [type=radio], [type=number])";
const CONTROLS = "button, select, summary, [type=checkbox], [type=radio]";

/**
 * Calls `toggle` for the space bar. A control keeps the key only if the keyboard led to it:
 * after a click the focus is on the button too, and nobody means to press that again.
 */
export function onSpaceBar(toggle) {
  let isByPointer = false;
  addEventListener("pointerdown", () => (isByPointer = true), true);
  addEventListener("keydown", ({ key }) => (isByPointer &&= !/^(Tab|Arrow)/.test(key)), true);
  const handle = (event) => {
    if (event.key !== " " || event.target.matches(TEXT_FIELDS)) return;
    if (!isByPointer && event.target.matches(CONTROLS)) return;
    event.preventDefault();
    if (event.type === "keydown" && !event.repeat) toggle();
  };
  addEventListener("keydown", handle);
  addEventListener("keyup", handle); // which is when some browsers press a button
}
