// Where the user is aiming, and which clicks count. One click is one action, on what the user saw.

/** The second click of a double click comes within this time, and this many pixels. */
const [doubleClickMs, doubleClickPixels] = [500, 6];
/** A pointer that rests this long, and not on a control, is not aiming. */
const aimMs = 2000;
const controls = "a, button, input, summary";

/** @type {{x: number, y: number, at: number, target: Element} | undefined} */
let pointer;
/** @type {{x: number, y: number, at: number, control: Element | null} | undefined} */
let lastClick;
/** Where each button is on the page, and since when. @type {WeakMap<Element, {top: number, since: number}>} */
const positions = new WeakMap();
let touching = false;

/** The point that has to hold still, if there is one. */
export function aim() {
  if (!pointer?.target.isConnected || !pointer.target.closest("main")) return undefined;
  const onControl = !touching && pointer.target.closest(controls);
  return onControl || performance.now() - pointer.at < aimMs ? { x: pointer.x, y: pointer.y } : undefined;
}

/** Has a control that has changed its meaning ignore the click that was meant for the old one. @param {Element} control */
export function coolDown(control) {
  control.setAttribute("aria-disabled", "true");
  setTimeout(() => control.removeAttribute("aria-disabled"), doubleClickMs);
}

/** A finger gives no warning of where it will land, so a tap on a button that has just come or moved is ignored. @param {Element} root */
export function noteMoves(root) {
  for (const control of root.querySelectorAll("button")) {
    const [top, known] = [control.getBoundingClientRect().top + scrollY, positions.get(control)];
    if (!known || Math.abs(known.top - top) > doubleClickPixels)
      positions.set(control, { top, since: performance.now() });
  }
}

/** @param {MouseEvent} event @param {Element | null} control */
function isSecondClick({ detail, clientX: x, clientY: y, timeStamp: at }, control) {
  if (detail === 0) return false; // from the keyboard
  const last = lastClick;
  lastClick = { x, y, at, control };
  if (control && control === last?.control && control.hasAttribute("data-repeats")) return false;
  const quick = last && at - last.at < doubleClickMs && Math.hypot(x - last.x, y - last.y) < doubleClickPixels;
  return detail > 1 || Boolean(quick);
}

/** @param {MouseEvent} event */
function guardClick(event) {
  const control = event.target instanceof Element ? event.target.closest("a, button") : null;
  const second = isSecondClick(event, control);
  if (!control) return;
  const moved = touching && event.timeStamp - (positions.get(control)?.since ?? -Infinity) < doubleClickMs;
  if (second || moved || control.matches("[aria-disabled], button.gone, .gone button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** @param {PointerEvent} event */
function follow({ clientX: x, clientY: y, target, pointerType }) {
  touching = pointerType === "touch";
  if (target instanceof Element) pointer = { x, y, target, at: performance.now() };
}

addEventListener("click", guardClick, true);
addEventListener("pointermove", follow);
addEventListener("pointerdown", follow);
document.documentElement.addEventListener("mouseleave", () => {
  pointer = undefined;
});
addEventListener("keydown", (event) => {
  pointer = undefined;
  const presses = event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement);
  if (event.repeat && presses) event.preventDefault(); // a key that is held down is one press
});
