// What a room's page says.

export const rivalOf = (side) => (side === "blue" ? "red" : "blue");

export const minutes = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

export const delay = (seconds) => (seconds >= 60 && seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`);

/** A name for use inside a sentence, which a right-to-left name would otherwise reorder. */
export const nameOf = (room, side) => (room.seats[side] ? `\u2068${room.seats[side].name}\u2069` : "your rival");

export function outcome({ result, you }) {
  if (!result.winner) return "No result";
  return result.winner === you ? "Victory" : "Defeat";
}

/** The phase's title, and the line under it. */
export function heading(room) {
  const rival = nameOf(room, rivalOf(room.you));
  const chosen = room.vote?.chosen.includes(room.you);
  switch (room.phase) {
    case "waiting":
      if (room.seats[room.you].presence === "away") return ["Still there?", "You missed the call to arms. Nothing is lost."];
      return [`Waiting for ${rival}`, "The match begins once you are both here."];
    case "veto": {
      const most = room.vote.max_vetoes === 1 ? "one map" : `up to ${room.vote.max_vetoes} maps`;
      return ["Veto", chosen ? "Your vetoes are in." : `Strike out ${most}. Your rival sees nothing until you both have chosen.`];
    }
    case "pick":
      return ["Pick a map", chosen ? "Your pick is in." : "The same pick plays. Two different picks go to the lot."];
    case "lot": {
      const picked = Object.values(room.vote.picks).some((place) => place !== null);
      return ["The lot is drawn", picked ? "You picked different maps, so chance decides." : "Nobody picked, so chance decides among those left."];
    }
    case "map":
      return ["The field is chosen", "You will be called to arms in a moment."];
    case "muster":
      return ["To Arms!", "The battle begins once you are both ready."];
    case "countdown":
    case "starting":
    case "battle":
      return ["To battle!", `You lead ${room.you === "blue" ? "Blue" : "Red"}.`];
    case "no_host":
      return ["Waiting for a host", "No game server is free. Your battle begins as soon as one is."];
    case "game_over":
      return [outcome(room), `${cause(room)} ${next(room)}`];
    default:
      return ["", ""];
  }
}

function cause(room) {
  const { winner, reason } = room.result;
  if (!winner) {
    const causes = { idle: "Both of you were idle.", left: "Both of you left the field.", host_lost: "The game’s server was lost." };
    return Object.hasOwn(causes, reason) ? causes[reason] : "Neither side won.";
  }
  const [won, lost] = [winner, rivalOf(winner)].map((side) => (side === room.you ? "You" : nameOf(room, side)));
  if (reason === "retreat") return `${lost} retreated.`;
  if (reason === "left") return `${lost} left the field.`;
  if (reason === "idle") return `${lost} gave no orders for too long.`;
  return `${won} won the battle.`;
}

function next(room) {
  if (!room.result.winner) return "The game counts for no one, and is played again.";
  if (!room.winner) return "The next game follows.";
  return room.best_of > 1 ? "The match is decided." : "";
}

/** The line under the Go live switch. */
export function agreement(room) {
  const { delay_s: delayS, withheld } = room.live;
  if (withheld === "full") return "Too many matches are live on this server, so this battle is not shown.";
  if (withheld === "stopped") return "Live was stopped.";
  if (room.cup) return delayS === null ? "This match is not shown live." : `This match is live, ${delay(delayS)} behind.`;
  if (delayS !== null) return `You both agree. Anyone can watch, ${delay(delayS)} behind.`;
  const rival = rivalOf(room.you);
  if (room.seats[rival]?.live) return `${nameOf(room, rival)} has agreed. Switch it on to be watched.`;
  if (room.seats[room.you].live) return `You have agreed. ${nameOf(room, rival)} has not yet.`;
  return "Nobody has agreed. It takes both of you.";
}
