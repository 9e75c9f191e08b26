// A view's marks, shown twice: above the bar, and as the list of events.

import { byId, element, icon, keepChildren } from "../elements.js";
import { clockText, label } from "../words.js";

const KINDS = new Map([
  ["castle", "Castle under attack"],
  ["battle", "Battle"],
  ["cannon", "Cannon shot"],
]);
const PLACES = [
  "North-west",
  "North",
  "North-east",
  "West",
  "Centre",
  "East",
  "South-west",
  "South",
  "South-east",
];
const MAX_LISTED = 200;
const SPACING_PX = 20;

const keyOf = ({ t, kind, x, y }) => `${t} ${kind} ${x} ${y}`;
const nameOf = ({ kind }) => KINDS.get(kind) ?? label(kind ?? "event");
const iconOf = ({ kind }) => icon(KINDS.has(kind) ? kind : "flag");

function placeOf({ x, y }, { width, height }) {
  const third = (value, length) => Math.min(2, Math.max(0, Math.floor((3 * value) / length)));
  return (width && height && PLACES[3 * third(y, height) + third(x, width)]) || "";
}

export class Marks {
  #spectator;
  #remote;

  constructor(spectator, remote) {
    this.#spectator = spectator;
    this.#remote = remote;
  }

  update() {
    const { marks } = this.#spectator;
    this.#pin(marks);
    this.#list(marks);
  }

  // Where marks would overlap on the bar, the first stands for them, or a castle's if there is one.
  #pin(marks) {
    const { startT, edgeT } = this.#spectator;
    const spanMs = Math.max(1, edgeT - startT);
    const spacingMs = (spanMs * SPACING_PX) / byId("timeline-marks").clientWidth;
    const shown = [];
    for (const mark of marks) {
      const last = shown.at(-1);
      if (!last || mark.t - last.t >= spacingMs) shown.push(mark);
      else if (mark.kind === "castle" && last.kind !== "castle") shown[shown.length - 1] = mark;
    }
    const pins = keepChildren(byId("timeline-marks"), shown, keyOf, (mark) => {
      const title = `${nameOf(mark)} at ${clockText(mark.t)}`;
      // The list and N reach the same marks by keyboard.
      return this.#button(mark, { title, ariaLabel: title, tabIndex: -1 }, iconOf(mark));
    });
    pins.forEach(
      (pin, index) => (pin.style.left = `${(100 * (shown[index].t - startT)) / spanMs}%`),
    );
  }

  #list(marks) {
    const current = this.#remote.mark;
    const end = Math.max(
      MAX_LISTED,
      Math.min(marks.length, marks.indexOf(current) + MAX_LISTED / 2),
    );
    const listed = marks.slice(end - MAX_LISTED, end).reverse();
    const rows = keepChildren(byId("events"), listed, keyOf, (mark) => {
      const name = element("b", { className: "truncate" }, nameOf(mark));
      const place = element(
        "small",
        { className: "place" },
        placeOf(mark, this.#spectator.hello.map),
      );
      const time = element("time", { className: "number" }, clockText(mark.t));
      return element(
        "li",
        {},
        this.#button(mark, {}, iconOf(mark), element("span", {}, name, place), time),
      );
    });
    rows.forEach(({ firstChild: button }, index) => {
      const becomesCurrent = listed[index] === current && !button.ariaCurrent;
      button.ariaCurrent = listed[index] === current ? "true" : null;
      if (becomesCurrent) reveal(button, byId("events").parentElement);
    });
  }

  #button(mark, properties, ...children) {
    const button = element("button", { type: "button", ...properties }, ...children);
    button.dataset.kind = mark.kind;
    button.addEventListener("click", (event) => {
      this.#remote.goToMark(mark);
      if (event.detail > 0) button.blur();
    });
    return button;
  }
}

// `scrollIntoView` would scroll the page as well.
function reveal(row, scroller) {
  const [inner, outer] = [row, scroller].map((box) => box.getBoundingClientRect());
  scroller.scrollTop +=
    Math.min(0, inner.top - outer.top) || Math.max(0, inner.bottom - outer.bottom);
}
