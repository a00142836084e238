// Tips and arrow keys for the figures. A mark's tip is its label, so a screen reader is told the same.
const tip = document.getElementById("tip");

function showTip(event) {
  const mark = event.target.closest?.(".mark");
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.getAttribute("aria-label") + (isTouch && mark === tapped ? "\nTap again for its replies" : "");
  const box = mark.getBoundingClientRect();
  const centred = box.left + (box.width - tip.offsetWidth) / 2;
  const left = Math.max(8, Math.min(centred, document.documentElement.clientWidth - tip.offsetWidth - 8));
  const above = box.top - tip.offsetHeight - 8;
  tip.style.left = `${scrollX + left}px`;
  tip.style.top = `${scrollY + (above > 0 ? above : box.bottom + 8)}px`;
}

const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function moveBetweenSquares(event) {
  if (event.key === "Escape") tip.hidden = true;
  const step = steps[event.key];
  if (!step || event.altKey || event.metaKey || !event.target.matches(".square")) return;
  event.preventDefault();
  const from = event.target.firstChild.getBBox();
  let nearest = { distance: Infinity };
  for (const square of event.target.parentNode.querySelectorAll(".square")) {
    const to = square.firstChild.getBBox();
    const [right, down] = [Math.round(to.x - from.x), Math.round(to.y - from.y)];
    const distance = Math.abs(right + down);
    if (Math.sign(right) === step[0] && Math.sign(down) === step[1] && distance < nearest.distance) nearest = { square, distance };
  }
  nearest.square?.focus();
}

// A finger cannot hover, so its first tap on a square shows the counts, and its second the replies.
let tapped, isTouch;

function chooseSquare(event) {
  const square = event.target.closest(".square");
  const isFirstTap = square && isTouch && square !== tapped;
  tapped = square;
  if (isFirstTap) {
    event.preventDefault();
    showTip(event);
  } else if (square) {
    history.replaceState({ square: [...document.querySelectorAll(".square")].indexOf(square) }, "");
  }
}

// Going back from the replies returns to the square that led there.
function returnToSquare(event) {
  if (event.state) setTimeout(() => document.querySelectorAll(".square")[event.state.square].focus());
}

addEventListener("popstate", returnToSquare);
document.addEventListener("click", chooseSquare);
document.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
document.addEventListener("keydown", () => (isTouch = false));
document.addEventListener("pointermove", showTip);
document.addEventListener("pointerdown", showTip);
document.addEventListener("focusin", showTip);
document.addEventListener("keydown", moveBetweenSquares);
