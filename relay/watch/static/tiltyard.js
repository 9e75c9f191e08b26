// Tiltyard's client for browsers and Node: Spectator, Player and Host.
// It is one file without imports, so that a copy works anywhere. tiltyard.d.ts documents it.

// ---- Errors ------------------------------------------------------------------------------------

export class TiltyardError extends Error {
  name = "TiltyardError";

  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

// ---- The socket --------------------------------------------------------------------------------

const IN_BROWSER = typeof document !== "undefined";
const RECONNECT_MS = IN_BROWSER ? Infinity : 300_000;
const GREETING_TIMEOUT_MS = 10_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;
const BACKED_UP_BYTES = 4 * 1024 * 1024;
const MAX_UNREAD_MESSAGES = 2000;
// The WebSocket standard's own refusals: trying again would send the same thing.
const PROTOCOL_FAULTS = [1002, 1003, 1007, 1008];

function socketUrl(serverUrl, path) {
  if (!/^(http|ws)s?:\/\/[^/]/i.test(serverUrl)) {
    throw new TypeError(`"${serverUrl}" is not a server's URL, such as http://localhost:8080`);
  }
  const { protocol, host, pathname } = new URL(serverUrl);
  const prefix = pathname.replace(/\/+$/, "");
  const whole = prefix.endsWith(path) ? prefix : prefix + path;
  return `${protocol.replace("http", "ws")}//${host}${whole}`;
}

async function findWebSocket() {
  if (globalThis.WebSocket) return globalThis.WebSocket;
  try {
    const optional = "ws"; // In a variable, so that bundlers do not demand the package.
    return (await import(optional)).default;
  } catch {
    throw new TiltyardError(
      "no_websocket",
      "This runtime has no WebSocket: use Node 22 or later, run node --experimental-websocket, " +
        "or npm install ws",
    );
  }
}

// One WebSocket, opened again whenever it is lost. Its role calls `greeted` once the server has
// accepted it, and hears one message at a time, in order, even where reading one takes a while.
class Link {
  connected = false;
  closed = false;
  failure = null;
  #role;
  #reconnectMs;
  #WebSocket;
  #socket = null;
  #timer;
  #settle;
  #everGreeted = false;
  #giveUpAt;
  #pauseMs = FIRST_PAUSE_MS;
  #lastError = null;

  constructor(role, { reconnectMs = RECONNECT_MS, WebSocket }) {
    this.#role = role;
    this.#reconnectMs = reconnectMs;
    this.#giveUpAt = performance.now() + reconnectMs;
    this.ready = new Promise((resolve, reject) => (this.#settle = { resolve, reject }));
    this.ready.catch(() => {}); // Awaiting it is optional: the role reports the failure too.
    Promise.resolve(WebSocket ?? findWebSocket())
      .then((found) => {
        this.#WebSocket = found;
        if (!this.closed) this.#connect();
      })
      .catch((error) => this.close(error));
  }

  get backedUp() {
    return this.#socket?.bufferedAmount > BACKED_UP_BYTES;
  }

  greeted() {
    clearTimeout(this.#timer);
    this.connected = this.#everGreeted = true;
    this.#settle.resolve();
  }

  send(message) {
    if (this.#socket?.readyState !== 1) return false;
    this.#socket.send(JSON.stringify(message));
    return true;
  }

  close(failure = null) {
    if (this.closed) return;
    this.closed = true;
    this.failure = failure;
    this.#drop();
    this.#settle.reject(failure ?? new TiltyardError("closed", "The connection was closed"));
    this.#role.onClose(failure);
  }

  #connect() {
    const socket = new this.#WebSocket(this.#role.address());
    let turn = Promise.resolve();
    let unread = 0;
    const inTurn = (work) => {
      if (++unread > MAX_UNREAD_MESSAGES && socket === this.#socket) this.#ended(0, "too slow");
      turn = turn
        .then(() => socket === this.#socket && work())
        .catch((error) => socket === this.#socket && this.#ended(0, error.message))
        .finally(() => unread--);
    };
    this.#socket = socket;
    this.#lastError = null;
    this.#timer = setTimeout(() => this.#ended(0, "no answer"), GREETING_TIMEOUT_MS);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => inTurn(() => this.#role.onOpen?.());
    socket.onmessage = ({ data }) => inTurn(() => this.#deliver(data, socket));
    socket.onclose = ({ code, reason }) => inTurn(() => this.#ended(code, reason));
    // Some versions of Node fire no `close` after a failed connection.
    socket.onerror = () => socket.readyState !== 1 && inTurn(() => this.#ended(0, ""));
  }

  async #deliver(data, socket) {
    if (typeof data !== "string") {
      const text = await this.#role.decode(data);
      if (socket === this.#socket) this.#role.onLines(text);
      return;
    }
    const message = JSON.parse(data);
    // An error that comes just before a close is the reason for it.
    this.#lastError = message.type === "error" ? refusal(message) : null;
    this.#role.onMessage(message);
  }

  #ended(code, reason) {
    const wasConnected = this.connected;
    this.#drop();
    if (code === 1000 && this.#role.mayLeave?.()) return this.close();
    if (code >= 4500 || PROTOCOL_FAULTS.includes(code)) {
      const cause = reason || `The server closed the connection with code ${code}`;
      return this.close(this.#lastError ?? new TiltyardError("closed", cause));
    }
    if (wasConnected) {
      this.#giveUpAt = performance.now() + this.#reconnectMs;
      this.#pauseMs = FIRST_PAUSE_MS;
      this.#role.onLost();
    }
    // A script with a wrong URL should fail at once; a page on a weak signal should keep trying.
    const worthTrying = this.#everGreeted || (IN_BROWSER && !this.#lastError);
    if (!worthTrying || performance.now() >= this.#giveUpAt) {
      const cause = `No Tiltyard server at ${this.#role.address().split("?")[0]}`;
      const unreachable = new TiltyardError("unreachable", reason ? `${cause}: ${reason}` : cause);
      return this.close(this.#lastError ?? unreachable);
    }
    if (this.closed) return;
    // Jitter keeps the clients of a restarted server from returning all at once.
    this.#timer = setTimeout(() => this.#connect(), this.#pauseMs * (0.5 + Math.random() / 2));
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
  }

  #drop() {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.connected = false;
    this.#socket = null;
    socket?.close(1000);
  }
}

function refusal({ code, message }) {
  return new TiltyardError(code, message);
}

function parseLines(text) {
  return text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

function randomWord() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

class Emitter extends EventTarget {
  on(type, listener) {
    const hear = (event) => listener(event.detail);
    this.addEventListener(type, hear);
    return () => this.removeEventListener(type, hear);
  }
}

function emit(target, type, detail) {
  target.dispatchEvent(new CustomEvent(type, { detail }));
}

function emitFrame(target, frame) {
  emit(target, "frame", frame);
  for (const event of frame.events ?? []) emit(target, "event", { ...event, t: frame.t });
}

// ---- The world ---------------------------------------------------------------------------------

export class World {
  t = null;
  entities = new Map();
  state = {};

  apply(frame) {
    if (frame.key) {
      this.entities.clear();
      this.state = {};
    }
    this.t = frame.t;
    for (const patch of frame.set ?? []) {
      const id = String(patch.id);
      this.entities.set(id, merged(this.entities.get(id), patch));
    }
    for (const id of frame.gone ?? []) this.entities.delete(String(id));
    for (const [section, patch] of Object.entries(frame.state ?? {})) {
      if (patch === null) delete this.state[section];
      else this.state[section] = merged(this.state[section], patch);
    }
  }
}

function merged(fields, patch) {
  const result = { ...fields, ...patch };
  for (const name in patch) if (patch[name] === null) delete result[name];
  return result;
}

function isPlaced(thing) {
  return typeof thing?.x === "number" && typeof thing.y === "number";
}

// `entity` with its position a `share` of the way from one point to another.
function between(entity, from, to, share) {
  const x = from.x + ((to.x ?? from.x) - from.x) * share;
  const y = from.y + ((to.y ?? from.y) - from.y) * share;
  return { ...entity, x, y };
}

// ---- Spectator ---------------------------------------------------------------------------------

// A shot is dated up to 1.5 s before its frame, and a chunk spans 0.5 s.
const LAG_MS = 2000;
const LOOKAHEAD_MS = 10_000;
const LONGEST_GLIDE_MS = 500;
const TICK_MS = 50;
const ASLEEP_MS = 3000;
const FASTEST_SPEED = 16;
const MAX_BUFFERED_CHARACTERS = 16 * 1024 * 1024;
const MAX_MARKS = 10_000;

// The lines that have arrived but are not yet due, and what they tell of each entity's next step.
class Reel {
  horizonT = -Infinity;
  grewAt = 0;
  midFrame = false;
  overflowed = false;
  #characters = 0;
  #lines = [];
  #shots = [];
  #steps = new Map();
  #steppedT = new Map();

  get firstT() {
    return this.#lines[0]?.line.t;
  }

  // The stream has been received up to `t`.
  reach(t, now) {
    if (this.overflowed || this.midFrame || t <= this.horizonT) return;
    this.horizonT = t;
    this.grewAt = now;
  }

  // Past its limit a reel takes nothing more: it is played out, and the rest asked for again.
  add(line, characters) {
    this.overflowed ||= this.#characters > MAX_BUFFERED_CHARACTERS && !this.midFrame;
    if (this.overflowed) return;
    this.#lines.push({ line, characters });
    this.#characters += characters;
    this.midFrame = Boolean(line.more);
    for (const [id, step] of stepsOf(line)) {
      if (!this.#steps.has(id)) this.#steps.set(id, []);
      this.#steps.get(id).push(step);
    }
    if (line.shots) this.#shots = [...this.#shots, ...line.shots].sort((a, b) => a.t - b.t);
  }

  takeLine(t) {
    if (!(this.firstT <= t)) return null;
    const { line, characters } = this.#lines.shift();
    this.#characters -= characters;
    if (line.key) this.#steppedT.clear();
    for (const [id, step] of stepsOf(line)) {
      const steps = this.#steps.get(id);
      steps.shift();
      if (steps.length === 0) this.#steps.delete(id);
      if (step) this.#steppedT.set(id, line.t);
      else this.#steppedT.delete(id);
    }
    return line;
  }

  takeShot(t) {
    return this.#shots[0]?.t <= t ? this.#shots.shift() : null;
  }

  glide(id, entity, t) {
    const next = this.#steps.get(id)?.[0];
    if (!next || !isPlaced(entity)) return entity;
    const fromT = Math.max(this.#steppedT.get(id) ?? -Infinity, next.t - LONGEST_GLIDE_MS);
    if (t <= fromT || t >= next.t) return entity;
    return between(entity, entity, next, (t - fromT) / (next.t - fromT));
  }
}

// A null step is a departure: nothing glides towards the place where it will next be seen.
function* stepsOf({ t, set, gone }) {
  for (const { id, x, y } of set ?? []) {
    if (x !== undefined || y !== undefined) yield [String(id), { t, x, y }];
  }
  for (const id of gone ?? []) yield [String(id), null];
}

// A view's marks in order of time. Lines repeat them after a rewind.
class MarkList {
  all = [];
  #known = new Set();

  add(marks) {
    const before = this.all.length;
    for (const mark of marks) {
      const key = `${mark.t} ${mark.kind} ${mark.x} ${mark.y}`;
      if (this.#known.has(key) || this.#known.size >= MAX_MARKS) continue;
      this.#known.add(key);
      this.all.push(mark);
    }
    if (this.all.length === before) return false;
    this.all = [...this.all].sort((a, b) => a.t - b.t);
    return true;
  }
}

function gunzip(bytes) {
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

export class Spectator extends Emitter {
  world = new World();
  hello = null;
  view;
  status = "connecting";
  t = null;
  startT = 0;
  edgeT = 0;
  isLive;
  paused = false;
  speed = 1;
  shot = null;
  count = 0;
  delayS = null;
  result = null;
  error = null;
  #link;
  #ticker;
  #tickedAt = performance.now();
  #reel = new Reel();
  #marks = new MarkList();
  #marksGoOn = false;
  #fromT;
  #untilT = null;
  #jumpAskedFor = false;
  #jumpT = null;
  #quietBeforeT = -Infinity;
  #wait = null;
  #ending = null;
  #stopped = false;

  constructor(url, battle, { view = "all", fromMs, viewer = randomWord(), ...options } = {}) {
    super();
    const address = socketUrl(url, `/ws/watch/${encodeURIComponent(battle)}`);
    this.view = view;
    this.isLive = fromMs == null;
    this.#fromT = fromMs ?? 0;
    const role = {
      address: () => `${address}?${this.#query(viewer)}`,
      decode: gunzip,
      onLines: (text) => this.#receiveLines(text),
      onMessage: (message) => this.#receive(message),
      onLost: () => this.#advance(),
      onClose: (failure) => this.#closed(failure),
    };
    this.#link = new Link(role, options);
    this.#ticker = setInterval(() => this.#advance(), TICK_MS);
  }

  get ready() {
    return this.#link.ready;
  }

  get waitMs() {
    return Math.max(0, (this.#wait?.endsAt ?? 0) - performance.now());
  }

  get marks() {
    const { all } = this.#marks;
    return this.isLive && all.at(-1)?.t > this.t ? all.filter(({ t }) => t <= this.t) : all;
  }

  scene() {
    this.#advance();
    const entities = new Map();
    for (const [id, entity] of this.world.entities) {
      entities.set(id, this.#reel.glide(id, entity, this.t));
    }
    return { t: this.t, entities, state: this.world.state, shot: this.shot };
  }

  setView(view) {
    const place = this.t === null || (this.isLive && !this.#ending) ? {} : this.#place(this.t);
    if (!this.#askForJump({ type: "view", view, ...place }) || this.t === null) this.view = view;
  }

  seek(t) {
    if (!Number.isFinite(t)) throw new RangeError(`seek needs milliseconds, not ${t}`);
    this.isLive = false;
    this.#askForJump({ type: "seek", ...this.#place(Math.max(0, Math.round(t))) });
  }

  goLive() {
    this.paused = false;
    this.speed = 1;
    this.isLive = true;
    this.#untilT = null;
    this.#askForJump({ type: "live" });
  }

  pause() {
    this.#advance();
    this.paused = true;
    this.isLive = false;
  }

  play() {
    this.#advance();
    this.paused = false;
  }

  setSpeed(speed) {
    if (!(speed > 0 && speed <= FASTEST_SPEED)) {
      throw new RangeError(`speed must be above 0 and at most ${FASTEST_SPEED}, not ${speed}`);
    }
    this.#advance();
    this.speed = speed;
    if (speed < 1) this.isLive = false;
  }

  close() {
    this.#link.close();
  }

  #query(viewer) {
    const query = { view: this.view, viewer };
    if (this.isLive) {
      this.#untilT = null;
      return new URLSearchParams(query);
    }
    const { t, until_t } = this.#place(this.#fromT);
    return new URLSearchParams({ ...query, from_t: t, until_t });
  }

  #place(t) {
    this.#fromT = t;
    this.#untilT = Math.ceil(t + LOOKAHEAD_MS * Math.max(1, this.speed));
    return { t: Math.floor(t), until_t: this.#untilT };
  }

  // While the socket is down, the next connection's query asks for the same.
  #askForJump(message) {
    this.#jumpAskedFor = true;
    return this.#link.connected && this.#link.send(message);
  }

  #receive(message) {
    switch (message.type) {
      case "hello":
        this.#greeted(message);
        break;
      case "waiting":
      case "held":
        this.#wait = { status: message.type, endsAt: performance.now() + message.ms };
        break;
      case "jump":
        return this.#jump(message);
      case "clock":
        this.#reached(message.t);
        break;
      case "marks":
        if (!this.#marksGoOn) this.#marks = new MarkList();
        this.#marks.add(message.marks);
        this.#marksGoOn = message.more;
        return message.more || emit(this, "marks", this.marks);
      case "count":
        this.count = message.watching;
        this.edgeT = Math.max(this.edgeT, message.t ?? 0);
        break;
      case "ended":
        this.#ending = { ...message, t: message.t ?? this.edgeT };
        this.result = null;
        this.#reached(this.#ending.t);
        return this.#advance();
      case "stopped":
        this.#stopped = true;
        emit(this, "stopped", message);
        return this.close();
      case "error":
        this.#jumpAskedFor = false;
        if (!this.#link.connected) return; // A refusal at the door comes again with the close.
        break;
    }
    this.delayS = message.delay_s ?? this.delayS;
    emit(this, message.type, message);
    this.#advance();
  }

  #greeted(hello) {
    this.#link.greeted();
    this.hello = hello;
    this.view = hello.view;
    this.#marksGoOn = false;
    // The stream ended while the socket was down, and the replay would start from the beginning.
    if (hello.replay && this.isLive && this.t !== null) this.seek(this.t);
  }

  // The old picture stays up until the key line has come.
  #jump({ view, t, live }) {
    this.view = view;
    this.isLive = Boolean(live) && !this.paused && this.speed >= 1;
    this.edgeT = Math.max(this.edgeT, t);
    this.#jumpT = this.isLive ? t - LAG_MS : t;
    this.#jumpAskedFor = false;
    this.#reel = new Reel();
    if (live) this.#untilT = null;
    if (this.#wait?.status === "waiting") this.#wait = null;
  }

  #receiveLines(text) {
    this.#advance();
    const lines = parseLines(text);
    for (const line of lines) {
      this.#reel.add(line, text.length / lines.length);
      this.#reached(line.t);
      if (line.marks && this.#marks.add(line.marks) && !this.isLive) emit(this, "marks", this.marks);
    }
    if (this.#jumpT !== null && !this.#reel.midFrame) {
      this.shot = this.result = null;
      this.#cutTo(Math.max(this.#jumpT, this.#reel.firstT));
    }
    this.#advance();
  }

  #reached(t) {
    this.edgeT = Math.max(this.edgeT, t);
    this.#reel.reach(t, performance.now());
  }

  // Show `t` at once. What happened on the way there is applied without a sound.
  #cutTo(t) {
    this.#jumpT = null;
    this.t = this.#quietBeforeT = t;
    do this.world.apply(this.#reel.takeLine(t));
    while (this.#reel.firstT < t || this.#reel.firstT === this.world.t);
    this.#aimCamera();
    emit(this, "jump", { view: this.view, t });
  }

  #advance() {
    const now = performance.now();
    const elapsedMs = now - this.#tickedAt;
    this.#tickedAt = now;
    const settled = this.t !== null && this.#jumpT === null && !this.#jumpAskedFor;
    if (settled && !this.#link.closed) {
      if (elapsedMs < ASLEEP_MS) this.#moveClock(now, elapsedMs);
      else if (this.isLive && !this.#ending) this.goLive(); // What waits in the socket is stale.
      this.#playDue();
      this.#pace();
    }
    this.#report();
  }

  #moveClock(now, elapsedMs) {
    const aheadMs = this.#reel.horizonT - this.t;
    if (this.paused || aheadMs <= 0) return;
    // Live, the clock aims to reach the newest line LAG_MS after it came. That one rule keeps the
    // lag, smooths jitter, and follows a host that runs fast, slow or only when someone moves.
    const leftMs = Math.max(this.#reel.grewAt + LAG_MS - now + elapsedMs, 1);
    const speed = this.isLive ? aheadMs / leftMs : this.speed;
    const skipToT = this.#reel.horizonT - LAG_MS;
    if (speed > 2 * FASTEST_SPEED && this.#reel.firstT < skipToT) this.#cutTo(skipToT);
    else this.t = Math.min(this.t + elapsedMs * speed, this.#reel.horizonT);
  }

  #playDue() {
    for (let line; (line = this.#reel.takeLine(this.t)); ) {
      this.world.apply(line);
      if (line.t < this.#quietBeforeT) continue;
      emitFrame(this, line);
      for (const mark of line.marks ?? []) emit(this, "mark", mark);
      if (line.marks && this.isLive) emit(this, "marks", this.marks);
    }
    this.#aimCamera();
    if (!this.result && this.t >= this.#ending?.t && this.#reel.horizonT >= this.#ending.t) {
      this.result = this.#ending;
      emit(this, "ended", this.result);
    }
  }

  #aimCamera() {
    const before = this.shot;
    for (let shot; (shot = this.#reel.takeShot(this.t)); ) this.shot = shot;
    if (this.shot !== before) emit(this, "shot", this.shot);
  }

  // Keep the server some seconds ahead of the picture, and no more.
  #pace() {
    if (this.#jumpAskedFor) return;
    if (this.#reel.overflowed && this.#reel.firstT === undefined) return this.seek(this.t);
    if (this.isLive) return;
    this.#fromT = this.t;
    const streaming = !this.#ending && !this.hello.replay;
    const caughtUp = this.#reel.horizonT >= this.edgeT && this.edgeT - this.t <= LAG_MS;
    if (streaming && caughtUp && !this.paused && this.speed >= 1) {
      this.isLive = true;
      this.speed = 1;
      this.#untilT = null;
      this.#link.send({ type: "until", t: null });
    } else if ((this.#untilT ?? 0) - this.t < (LOOKAHEAD_MS * Math.max(1, this.speed)) / 2) {
      this.#link.send({ type: "until", t: this.#place(this.t).until_t });
    }
  }

  #closed(failure) {
    clearInterval(this.#ticker);
    this.error = failure;
    if (failure) emit(this, "error", failure);
    this.#report();
  }

  #report() {
    const status = this.#currentStatus();
    if (status === this.status) return;
    this.status = status;
    emit(this, "status", status);
  }

  #currentStatus() {
    if (this.#stopped) return "stopped";
    if (this.#link.closed) return "closed";
    if (this.result) return "ended";
    if (!this.#link.connected) return this.hello ? "reconnecting" : "connecting";
    if (this.t === null) return this.#wait?.status ?? "connecting";
    return this.isLive && this.waitMs > 0 ? "held" : "playing";
  }
}

// ---- Player ------------------------------------------------------------------------------------

const LONGEST_PLAYER_GLIDE_MS = 150;

export class Player extends Emitter {
  world = new World();
  room = null;
  status = "connecting";
  error = null;
  #link;
  #leaving = false;
  #parts = [];
  #glides = new Map();

  constructor(url, room, { token, ...options } = {}) {
    super();
    const address = socketUrl(url, `/ws/play/${encodeURIComponent(room)}`);
    const role = {
      address: () => address,
      decode: (bytes) => new TextDecoder().decode(bytes),
      mayLeave: () => this.#leaving,
      onOpen: () => this.#link.send({ type: "hello", token }),
      onLines: (text) => parseLines(text).forEach((line) => this.#receiveLine(line)),
      onMessage: (message) => this.#receive(message),
      onLost: () => this.#report("reconnecting"),
      onClose: (failure) => this.#closed(failure),
    };
    this.#link = new Link(role, options);
  }

  get ready() {
    return this.#link.ready;
  }

  get view() {
    return this.room?.you ?? null;
  }

  scene() {
    const now = performance.now();
    const entities = new Map();
    for (const [id, entity] of this.world.entities) entities.set(id, this.#glide(id, entity, now));
    return { t: this.world.t, entities, state: this.world.state, shot: null };
  }

  send(message) {
    const sent = this.#link.connected && this.#link.send(message);
    if (sent && message.type === "leave") this.#leaving = true;
    return sent;
  }

  command(data) {
    return this.send({ type: "command", data });
  }

  close() {
    this.#link.close();
  }

  #receive(message) {
    if (message.type === "room") {
      const isNewBattle = message.battle && message.battle.id !== this.room?.battle?.id;
      if (isNewBattle) this.world = new World();
      if (!this.#link.connected) this.#parts = [];
      this.room = message;
      this.#link.greeted();
      this.#report("playing");
    }
    // A refusal at the door comes again with the close.
    if (this.#link.connected) emit(this, message.type, message);
  }

  // A player's world is never held back: only the drawn positions trail, by about one step.
  #receiveLine(part) {
    this.#parts.push(part);
    if (part.more) return;
    const lines = this.#parts.splice(0);
    const now = performance.now();
    for (const line of lines) {
      if (line.key) this.#glides.clear();
      for (const [id, step] of stepsOf(line)) this.#startGlide(id, step, now);
      this.world.apply(line);
    }
    if (lines[0].key) emit(this, "jump", { view: this.view, t: part.t });
    for (const line of lines) emitFrame(this, line);
  }

  #startGlide(id, step, now) {
    const entity = this.world.entities.get(id);
    if (!step || !isPlaced(entity) || !this.#glides.has(id)) {
      return step ? this.#glides.set(id, { t: step.t, ms: 0 }) : this.#glides.delete(id);
    }
    // Half as long again as the last step took, so that a late frame does not show as a halt.
    const ms = Math.min((step.t - this.#glides.get(id).t) * 1.5, LONGEST_PLAYER_GLIDE_MS);
    this.#glides.set(id, { t: step.t, ms, from: this.#glide(id, entity, now), beganAt: now });
  }

  #glide(id, entity, now) {
    const glide = this.#glides.get(id);
    if (!glide?.ms || now - glide.beganAt >= glide.ms || !isPlaced(entity)) return entity;
    return between(entity, glide.from, entity, (now - glide.beganAt) / glide.ms);
  }

  #closed(failure) {
    this.error = failure;
    if (failure) emit(this, "error", failure);
    this.#report("closed");
  }

  #report(status) {
    if (status === this.status) return;
    this.status = status;
    emit(this, "status", status);
  }
}
