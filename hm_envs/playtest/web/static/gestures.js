// One gesture does one thing. The first tap of a double tap may close a dialog or play a move, and the second would
// then land on whatever has taken its place.

const PAUSE = 450; // milliseconds
const REACH = 30; // pixels

export function dropSecondTaps() {
  let last = null;
  const onclick = (event) => {
    if (!event.isTrusted || !event.detail) return; // a script's, or the keyboard's
    const control = event.target.closest("button, a");
    // Not every phone counts taps in `detail`.
    const close = last && event.timeStamp - last.at < PAUSE && Math.hypot(event.clientX - last.x, event.clientY - last.y) < REACH;
    const second = last && (event.detail > 1 || (event.pointerType !== "mouse" && close));
    if (second && !(control?.matches("[data-repeats]") && control.dataset.key === last.key)) {
      event.stopPropagation();
      event.preventDefault();
      return;
    }
    last = control && { at: event.timeStamp, x: event.clientX, y: event.clientY, key: control.dataset.key };
  };
  addEventListener("click", onclick, true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.target.matches("button") && event.preventDefault());
}
