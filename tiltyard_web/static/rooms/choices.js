// What a player chooses in a room. A control keeps no state of its own: it shows the server's
// snapshot, or else, marked as unconfirmed, the message that is on its way.

import { refusalCount, showConnection, toast } from "./notices.js";

const NAMES = {
  veto: "Your veto",
  pick: "Your pick",
  ready: "Ready",
  go_live: "Your live setting",
  stop_live: "STOP LIVE",
  rematch: "Your rematch request",
};

export class Choices {
  #player;
  #redraw;

  constructor(player, redraw) {
    this.#player = player;
    this.#redraw = redraw;
  }

  get room() {
    return this.#player.room;
  }

  /** The message of this type that the server has not confirmed, if there is one. */
  pending(type) {
    return this.#player.pending.find((message) => message.type === type);
  }

  /** Sends a message now or after a reconnect, and says so if it is not taken. */
  async submit(message) {
    const refusalsBefore = refusalCount();
    const outcome = this.#player.submit(message);
    showConnection(this.#player);
    this.#redraw();
    const taken = await outcome;
    this.#redraw();
    const explained = refusalCount() > refusalsBefore || this.#player.error;
    const name = message.ready === false ? "“Not yet”" : NAMES[message.type];
    if (!taken && !explained) toast(`${name ?? "That"} was not taken: the room moved on before it arrived.`);
  }

  /** Marks each control whose `data-sends` names a message that is unconfirmed. */
  markUnconfirmed() {
    for (const control of document.querySelectorAll("[data-sends]")) {
      control.toggleAttribute("data-unconfirmed", Boolean(this.pending(control.dataset.sends)));
    }
  }
}
