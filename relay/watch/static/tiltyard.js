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
const PROTOCOL_FAULTS = [1002, 1003, 1007, 1008, 1009];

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
      const text = await gunzip(data);
      if (socket === this.#socket) this.#role.onChunk?.(text);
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

function gunzip(bytes) {
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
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
const MAX_BUFFERED_CHARACTERS = 8 * 1024 * 1024;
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
  #inStep = false;
  #jumpAskedFor = false;
  #jumpT = null;
  #quietBeforeT = -Infinity;
  #wait = null;
  #ending = null;
  #stopped = false;

  constructor(url, battle, { view = null, fromMs, viewer = randomWord(), ...options } = {}) {
    super();
    const address = socketUrl(url, `/ws/watch/${encodeURIComponent(battle)}`);
    this.view = view;
    this.isLive = fromMs == null;
    this.#fromT = fromMs ?? 0;
    const role = {
      address: () => `${address}?${this.#query(viewer)}`,
      onChunk: (text) => this.#receiveLines(text),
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
    const query = this.view ? { view: this.view, viewer } : { viewer };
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
    this.#inStep = Boolean(live);
    if (live) this.#untilT = null;
    if (this.#wait?.status === "waiting") this.#wait = null;
  }

  #receiveLines(text) {
    this.#advance();
    const lines = parseLines(text);
    for (const line of lines) {
      this.#reel.add(line, text.length / lines.length);
      this.#reached(line.t);
      if (line.marks && this.#marks.add(line.marks) && !this.isLive)
        emit(this, "marks", this.marks);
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
    for (let line; (line = this.#reel.takeLine(this.t));) {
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
    for (let shot; (shot = this.#reel.takeShot(this.t));) this.shot = shot;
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
      this.isLive = this.#inStep = true;
      this.speed = 1;
      this.#untilT = null;
      this.#link.send({ type: "until", t: null });
    } else if (this.#inStep) {
      // The server heeds no bound from one who follows the stream; only a seek makes it wait.
      if (this.#reel.horizonT - this.t > LOOKAHEAD_MS) this.seek(this.t);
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
      mayLeave: () => this.#leaving,
      onOpen: () => this.#link.send({ type: "hello", token }),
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
    if (message.type === "frame") return this.#receiveLine(message);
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

// ---- Host: from a game's world to frames -------------------------------------------------------

const SIDE_BITS = { blue: 1, red: 2 };
const KEPT_FRAMES = 2000;
const KEPT_EVENTS = 2000;

// Returns a function that gives a thing's `seen`: its own side, and any side with an eye in range.
function sightOf(entities) {
  const eyes = entities.filter((eye) => SIDE_BITS[eye.side] && isPlaced(eye) && eye.sight > 0);
  // Each eye is filed under every cell that it reaches, so that a question reads one cell.
  const size = eyes.reduce((largest, { sight }) => Math.max(largest, sight), 0) || 1;
  const cellOf = (coordinate) => Math.floor(coordinate / size);
  const cells = new Map();
  for (const eye of eyes) {
    for (let column = cellOf(eye.x - eye.sight); column <= cellOf(eye.x + eye.sight); column++) {
      for (let row = cellOf(eye.y - eye.sight); row <= cellOf(eye.y + eye.sight); row++) {
        const cell = `${column} ${row}`;
        if (!cells.has(cell)) cells.set(cell, []);
        cells.get(cell).push(eye);
      }
    }
  }
  return (thing) => {
    let seen = SIDE_BITS[thing.side] ?? 0;
    if (!isPlaced(thing)) return seen;
    for (const { side, x, y, sight } of cells.get(`${cellOf(thing.x)} ${cellOf(thing.y)}`) ?? []) {
      if ((x - thing.x) ** 2 + (y - thing.y) ** 2 <= sight ** 2) seen |= SIDE_BITS[side];
    }
    return seen;
  };
}

// A deep copy in JSON's types, so that the game may go on changing its own objects.
function snapshot(value) {
  return JSON.parse(JSON.stringify(value));
}

function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function keyOf(entity) {
  if (typeof entity?.id === "string" || Number.isSafeInteger(entity?.id)) return String(entity.id);
  const shown = JSON.stringify(entity).slice(0, 200);
  throw new TypeError(`An entity's id must be a whole number or a string: ${shown}`);
}

function sectionsOf(state) {
  const sections = {};
  for (const [name, section] of Object.entries(state)) {
    if (section !== null && !isObject(section)) {
      throw new TypeError(`state holds objects under public, blue and red; "${name}" is none`);
    }
    sections[name] = merged({}, section);
  }
  return sections;
}

// The fields that lead from `before` to `now`, or null if there are none.
function patchBetween(before = {}, now = {}) {
  const differs = (a, b) =>
    a !== b && (typeof a !== "object" || JSON.stringify(a) !== JSON.stringify(b));
  const changed = Object.entries(now).filter(([name, value]) => differs(value, before[name]));
  const deleted = Object.keys(before).filter((name) => !Object.hasOwn(now, name));
  if (changed.length + deleted.length === 0) return null;
  return Object.fromEntries([...changed, ...deleted.map((name) => [name, null])]);
}

// The host's copy of the world, and what a keyframe needs. A frame that throws changes nothing.
class Framer {
  world = Object.assign(new World(), { t: 0 });
  #awaiting;
  #sent = [];
  #unsentEvents = [];

  fromWorld(t, entities, { events = [], state, awaiting }) {
    this.#checkTime(t);
    const before = this.world;
    const now = Object.assign(new World(), { t, state: before.state });
    if (state) now.state = sectionsOf(snapshot(state));
    for (const entity of snapshot([...entities])) {
      const key = keyOf(entity);
      if (now.entities.has(key)) throw new TypeError(`Two entities have the id ${key}`);
      now.entities.set(key, merged({}, entity));
    }
    const gone = [...before.entities.values()].filter(({ id }) => !now.entities.has(String(id)));
    const happened = snapshot([...events]);
    fillInSeen([...now.entities.values()], gone, happened);

    const frame = { t };
    for (const [key, entity] of now.entities) {
      const patch = patchBetween(before.entities.get(key), entity);
      if (patch) (frame.set ??= []).push({ id: entity.id, ...patch });
    }
    for (const name in { ...before.state, ...now.state }) {
      const patch = patchBetween(before.state[name], now.state[name]);
      if (patch) (frame.state ??= {})[name] = patch;
    }
    if (gone.length > 0) frame.gone = gone.map(({ id }) => id);
    if (happened.length > 0) frame.events = happened;
    if (awaiting != null) frame.awaiting = this.#awaiting = awaiting;
    this.world = now;
    return frame;
  }

  fromFrame(raw) {
    const frame = snapshot(raw);
    this.#checkTime(frame.t);
    const born = new Set();
    for (const patch of frame.set ?? []) {
      const key = keyOf(patch);
      if (born.has(key) || (!frame.key && this.world.entities.has(key))) continue;
      if (patch.seen == null) throw new TypeError(`Entity ${key} is new, so it must carry seen`);
      born.add(key);
    }
    if (frame.events?.some((event) => event?.seen == null)) {
      throw new TypeError("Every event must carry seen");
    }
    if (!Array.isArray(frame.gone ?? [])) throw new TypeError("gone must be an array of ids");
    sectionsOf(frame.state ?? {});
    this.world.apply(frame);
    this.#awaiting = frame.awaiting ?? this.#awaiting;
    return frame;
  }

  sent({ t, events = [] }) {
    if (this.#sent.push({ t, events }) > KEPT_FRAMES) this.#sent.shift();
  }

  // Keep the events of a frame that was not sent, for the next keyframe.
  withheld({ events }) {
    if (events?.length) this.#unsentEvents = this.#unsentEvents.concat(events).slice(-KEPT_EVENTS);
  }

  // The server dropped a sound frame. Where frames share `t`, a guess could send an event twice.
  dropped(t) {
    const candidates = this.#sent.filter((frame) => frame.t === t);
    if (candidates.length !== 1) return;
    this.#sent.splice(this.#sent.indexOf(candidates[0]), 1);
    this.withheld(candidates[0]);
  }

  // The server has nothing newer than `t`, so later events are owed again.
  lostAfter(t) {
    const lost = this.#sent.splice(0).flatMap((frame) => (frame.t > t ? frame.events : []));
    this.#unsentEvents = lost.concat(this.#unsentEvents).slice(-KEPT_EVENTS);
    this.world.t = Math.max(this.world.t, t);
  }

  keyframe() {
    const { t, entities, state } = this.world;
    const events = this.#unsentEvents.splice(0);
    return { t, key: true, set: [...entities.values()], state, events, awaiting: this.#awaiting };
  }

  #checkTime(t) {
    if (!Number.isFinite(t)) throw new TypeError(`t must be a number of milliseconds, not ${t}`);
    if (t < this.world.t) throw new RangeError(`t must not go back: ${t} follows ${this.world.t}`);
  }
}

function fillInSeen(entities, gone, events) {
  let sight;
  for (const entity of entities) entity.seen ??= (sight ??= sightOf(entities))(entity);
  if (gone.length > 0) sight = undefined;
  for (const event of events) {
    if (event.seen == null && event.x == null && event.side == null) {
      const shown = JSON.stringify(event).slice(0, 200);
      throw new TypeError(`An event needs seen, a side or a place: ${shown}`);
    }
    // Those who fall in this frame still see it: a lone scout's side learns of its death.
    event.seen ??= (sight ??= sightOf([...entities, ...gone]))(event);
  }
}

// ---- Host: battles on a link that may be lost --------------------------------------------------

const RETRY_MS = 1000;
const MENDED_AFTER_MS = 5000;
const MAX_UNREAD_COMMANDS = 10_000;
const GAME_FAULTS = ["bad_frame", "bad_json", "bad_message", "too_large"];
const FRAME_DROPPED = ["key_needed", "too_fast", "ring_full"];
const TRY_LATER = ["shutting_down", "not_stored"];
const GONE = ["unknown_battle", "battle_over"];

function battleOver(cause) {
  return new TiltyardError("battle_over", `The battle is over: ${cause}`);
}

// A queue that ends: `take` gives undefined once it is closed, or throws what closed it.
class Inbox {
  items = [];
  #ending = null;
  #readers = [];

  put(item) {
    this.items.push(item);
    this.#wake();
  }

  close(failure) {
    this.#ending ??= { failure };
    this.items = [];
    this.#wake();
  }

  async take() {
    while (this.items.length === 0 && !this.#ending) {
      await new Promise((resolve) => this.#readers.push(resolve));
    }
    if (this.#ending?.failure) throw this.#ending.failure;
    return this.items.shift();
  }

  #wake() {
    for (const resolve of this.#readers.splice(0)) resolve();
  }
}

// While frames cannot be sent they only move the world on, and a keyframe makes up for them.
class Feed {
  framer = new Framer();
  inbox = new Inbox();
  over = null;
  #link;
  #onOver;
  #attached = true;
  #hasFrames = false;
  #keyOwed = true;
  #requests = [];
  #retry = null;
  #refusedAt = -Infinity;
  #unmended = null;

  constructor(link, battle, onOver) {
    this.battle = battle;
    this.#link = link;
    this.#onOver = onOver;
  }

  offer(frame) {
    this.#hasFrames = true;
    if (this.#attached && !this.#keyOwed && !this.#link.backedUp) {
      this.#sendFrame(frame);
    } else {
      this.framer.withheld(frame);
      this.#keyOwed = true;
      this.#catchUp();
    }
    const unmended = this.#unmended;
    this.#unmended = null;
    if (unmended) throw unmended;
  }

  tell(message) {
    if (this.#link.connected) this.#link.send({ ...message, battle: this.battle });
  }

  // Send `message` until `answer` comes. One at a time, as a refusal names no request.
  request(message, answer) {
    return new Promise((resolve, reject) => {
      if (this.over) throw this.over;
      this.#requests.push({ message, answer, resolve, reject, sent: false });
      this.#catchUp();
    });
  }

  lost() {
    this.#attached = false;
  }

  receive(message) {
    const [request] = this.#requests;
    if (request?.answer === message.type) this.#requests.shift().resolve();
    switch (message.type) {
      case "command":
      case "presence":
        if (this.inbox.items.length < MAX_UNREAD_COMMANDS) return this.inbox.put(message);
        return this.tell({
          type: "reject",
          side: message.side,
          message: "The game is not reading.",
        });
      case "error":
        return this.#refused(message, request);
      case "called_off":
        return this.finish(battleOver(`the server called it off (${message.reason})`));
      case "recorded":
        return this.finish(battleOver("it has ended"));
      case "resumed":
        this.framer.lostAfter(message.t);
        this.#attached = this.#keyOwed = true;
        if (request) request.sent = false;
    }
    this.#catchUp();
  }

  finish(cause) {
    if (this.over) return;
    this.over = cause;
    for (const { reject } of this.#requests.splice(0)) reject(cause);
    this.inbox.close(cause.code === "battle_over" ? null : cause);
    clearTimeout(this.#retry);
    this.#onOver();
  }

  #refused(error, request) {
    if (GAME_FAULTS.includes(error.code)) {
      console.error(`Tiltyard refused a frame of battle ${this.battle}: ${error.message}`);
      this.#keyOwed = true;
      // A second refusal so soon is of the keyframe, or of a fault that the game repeats.
      if (performance.now() - this.#refusedAt < MENDED_AFTER_MS) this.#unmended = refusal(error);
      this.#refusedAt = performance.now();
    } else if (FRAME_DROPPED.includes(error.code)) {
      if (error.code !== "key_needed") console.warn(`Tiltyard dropped a frame: ${error.message}`);
      this.framer.dropped(error.t);
      this.#keyOwed = true;
      this.#retrySoon();
    } else if (TRY_LATER.includes(error.code)) {
      if (request) request.sent = false;
      this.#retrySoon();
    } else if (!this.#attached && request?.answer === "recorded") {
      // The result may have been stored just as the link was lost: `end` will tell.
      this.#attached = true;
      this.#keyOwed = request.sent = false;
      this.#catchUp();
    } else if (GONE.includes(error.code) || !this.#attached || !request) {
      this.finish(battleOver(error.message));
    } else {
      this.#requests.shift().reject(refusal(error));
      this.#catchUp();
    }
  }

  #catchUp() {
    if (!this.#attached) return;
    const [request] = this.#requests;
    if (this.#keyOwed && this.#hasFrames) {
      if (this.#link.backedUp && !request) return this.#retrySoon();
      this.#keyOwed = false;
      this.#sendFrame(this.framer.keyframe());
    }
    if (request && !request.sent) {
      request.sent = true;
      this.tell(request.message);
    }
  }

  #retrySoon() {
    this.#retry ??= setTimeout(() => {
      this.#retry = null;
      if (this.#attached) this.#catchUp();
      else this.tell({ type: "resume" });
    }, RETRY_MS);
  }

  #sendFrame(frame) {
    this.tell({ ...frame, type: "frame" });
    this.framer.sent(frame);
  }
}

function checkReason(reason) {
  if (reason == null || (typeof reason === "string" && reason.length <= 200)) return;
  throw new TypeError("reason must be a string of up to 200 characters");
}

class Battle {
  #feed;
  #accepted;
  #beganAt;

  constructor(feed, { type, players, map = {}, options = {}, seed = 0 }, opened) {
    this.id = feed.battle;
    this.players = players;
    this.map = map;
    this.options = options;
    this.seed = seed;
    this.live = opened?.live ?? false;
    this.watchUrl = opened?.watch_url ?? null;
    this.#feed = feed;
    this.#accepted = type === "open";
    this.#beganAt = performance.now() - feed.framer.world.t;
  }

  update(entities, { t, ...rest } = {}) {
    const { framer } = this.#ready();
    t ??= Math.max(Math.round(performance.now() - this.#beganAt), framer.world.t);
    this.#feed.offer(framer.fromWorld(t, entities, rest));
  }

  send(frame) {
    this.#ready().offer(this.#feed.framer.fromFrame(frame));
  }

  poll() {
    return this.#ready().inbox.items.splice(0);
  }

  async *[Symbol.asyncIterator]() {
    if (!this.#feed.over) this.#ready();
    for (let message; (message = await this.#feed.inbox.take());) yield message;
  }

  accept(join) {
    if (this.#feed.over) throw this.#feed.over;
    if (this.#accepted) throw new Error("accept must be the first call on a room's battle");
    this.#accepted = true;
    this.#feed.tell({ type: "started", join });
  }

  reject({ side }, message, { code } = {}) {
    this.#ready().tell({ type: "reject", side, code, message: String(message).slice(0, 1000) });
  }

  reportActivity(side) {
    this.#ready().tell({ type: "activity", side });
  }

  async setDelay(delayS) {
    if (!Number.isFinite(delayS)) throw new TypeError(`A delay is in seconds, not ${delayS}`);
    await this.#feed.request({ type: "delay", delay_s: delayS }, "delayed");
  }

  async stopLive() {
    await this.#feed.request({ type: "stop_live" }, "live_stopped");
    this.live = false;
  }

  async end(winner, reason) {
    if (!["blue", "red", null].includes(winner)) {
      throw new TypeError(`winner must be "blue", "red" or null, not ${winner}`);
    }
    checkReason(reason);
    if (winner) this.#ready(); // No winner before `accept` declines the battle.
    await this.#feed.request({ type: "end", winner, reason }, "recorded");
  }

  #ready() {
    if (this.#feed.over) throw this.#feed.over;
    if (!this.#accepted) this.accept();
    return this.#feed;
  }
}

export class Host {
  delaysS = [];
  #link;
  #capacity;
  #feeds = new Map();
  #opening = new Set();
  #starts = new Inbox();

  constructor(url, { game, key, manifest, capacity = 0, ...options } = {}) {
    const address = socketUrl(url, "/ws/host");
    key = (key ?? globalThis.process?.env.TILTYARD_HOST_KEY)?.trim();
    if (!key) throw new TypeError("No host key: pass key, or set TILTYARD_HOST_KEY");
    this.#capacity = capacity;
    const role = {
      address: () => address,
      onOpen: () => this.#link.send({ type: "hello", protocol: 1, key, game, capacity, manifest }),
      onMessage: (message) => this.#receive(message),
      onLost: () => this.#feeds.forEach((feed) => feed.lost()),
      onClose: (failure) => this.#closed(failure),
    };
    this.#link = new Link(role, options);
  }

  get ready() {
    return this.#link.ready;
  }

  async open(blue, red, { map, delayS, live, ref, follows } = {}) {
    const asPlayer = (player) => (isObject(player) ? player : { id: player, name: player });
    const players = { blue: asPlayer(blue), red: asPlayer(red) };
    const terms = { type: "open", ref: ref ?? randomWord(), players, map, live, follows };
    terms.delay_s = delayS;
    if (typeof terms.ref !== "string") throw new TypeError(`ref must be a string, not ${ref}`);
    if (this.#link.closed) throw this.#link.failure ?? battleOver("its host has been closed");
    const opened = await new Promise((resolve, reject) => {
      this.#opening.add({ terms, resolve, reject });
      if (this.#link.connected) this.#link.send(terms);
    });
    const feed = this.#feed(opened.battle);
    // Learn how far the battle has come, in case an earlier process opened it.
    if (ref != null) await feed.request({ type: "resume" }, "resumed");
    return new Battle(feed, terms, opened);
  }

  async serve(play) {
    if (!this.#capacity) throw new TypeError("Rooms ask nothing of a host without a capacity");
    for (let battle; (battle = await this.#starts.take());) referee(play, battle);
  }

  close() {
    this.#link.close();
  }

  #receive(message) {
    if (message.type === "welcome") return this.#welcomed(message);
    if (message.type === "start") {
      return this.#starts.put(new Battle(this.#feed(message.battle), message));
    }
    for (const opening of this.#opening) {
      if (opening.terms.ref !== message.ref) continue;
      this.#opening.delete(opening);
      if (message.type === "opened") opening.resolve(message);
      else opening.reject(refusal(message));
    }
    if (message.ref != null) return;
    if (message.battle != null) this.#feeds.get(message.battle)?.receive(message);
    else if (message.type === "error" && this.#link.connected) {
      console.error(`Tiltyard refused: ${message.message}`);
    }
  }

  #welcomed({ delays_s = [] }) {
    this.delaysS = delays_s;
    this.#link.greeted();
    for (const feed of this.#feeds.values()) feed.tell({ type: "resume" });
    for (const { terms } of this.#opening) this.#link.send(terms);
  }

  #feed(battle) {
    if (!this.#feeds.has(battle)) {
      this.#feeds.set(battle, new Feed(this.#link, battle, () => this.#feeds.delete(battle)));
    }
    return this.#feeds.get(battle);
  }

  #closed(failure) {
    const cause = failure ?? battleOver("its host has been closed");
    this.#starts.close(failure);
    for (const feed of this.#feeds.values()) feed.finish(cause);
    for (const { reject } of this.#opening) reject(cause);
  }
}

async function referee(play, battle) {
  try {
    await play(battle);
  } catch (error) {
    if (error?.code !== "battle_over") console.error(`Battle ${battle.id} failed:`, error);
  }
  await battle.end(null, "abandoned").then(
    () => console.error(`Battle ${battle.id} was left without a result, and counts for no one`),
    () => {}, // It has ended already, as it should.
  );
}
