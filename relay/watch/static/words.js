// How times and names are written on the pages.

/** "4:07", or "1:04:07". */
export function clockText(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (value) => String(value % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes}:${two(seconds)}`
    : `${Math.floor(minutes / 60)}:${two(minutes)}:${two(seconds)}`;
}

/** "30 s", "3 min", or "3 min 20 s". */
export function spanText(seconds) {
  const whole = Math.round(seconds);
  const [minutes, rest] = [Math.floor(whole / 60), whole % 60];
  return [minutes && `${minutes} min`, (rest || !minutes) && `${rest} s`].filter(Boolean).join(" ");
}

/** A game's own word, such as "king_taken", as a label: "King taken". */
export function label(word) {
  return String(word)
    .replaceAll("_", " ")
    .replace(/^./u, (letter) => letter.toUpperCase());
}

export const playerName = (players, side) => players?.[side]?.name || label(side);
