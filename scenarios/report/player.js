"use strict";

const HUES = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#1b1f24"];
const CROSSING_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 1000;
const PAUSE_MS = 700;
const byId = (id) => document.getElementById(id);

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// fitting picks the first text that has room at the given font size.
const fitting = (room, size, ...texts) => texts.find((text) => text && 0.56 * size * text.length <= room) ?? "";

// Tree draws the fabric, and the transfers of one round on it.
class Tree {
  static WIDTH = 600;
  static LEFT = 44;
  static BOX = 20;

  constructor(svg, { boxes, bundles }) {
    const top = Math.max(...boxes.map((box) => box.level));
    const pitch = Math.max(44, Math.min(80, 170 / Math.max(top, 1)));
    const room = Tree.WIDTH - Tree.LEFT;
    svg.setAttribute("viewBox", `0 0 ${Tree.WIDTH} ${top * pitch + Tree.BOX + 4}`);
    const height = (level) => (top - level) * pitch + Tree.BOX / 2 + 2;
    this.levels = boxes.map((box) => box.level);
    this.centres = boxes.map((box) => ({ x: Tree.LEFT + box.x * room, y: height(box.level) }));
    for (const { lower, upper } of bundles ?? []) add(svg, "line", { class: "wire", ...this.line(lower, upper, 0) });
    this.legs = add(svg, "g");
    boxes.forEach((box, i) => {
      const width = Math.min(64, (0.88 * room) / boxes.filter((other) => other.level === box.level).length);
      const { x, y } = this.centres[i];
      const group = add(svg, "g", { class: box.failed ? "failed" : box.ranks ? "ranked" : "" });
      add(group, "title", {}, box.name + (box.ranks ? `, rank ${box.ranks}` : "") + (box.failed ? ", failed" : ""));
      add(group, "rect", { x: x - width / 2, y: y - Tree.BOX / 2, width, height: Tree.BOX, rx: 2 });
      const size = width < 34 ? 9 : 12;
      const label = box.folded ? box.short : box.level ? fitting(width, size, box.name) : fitting(width, size, box.ranks, box.ranks && "…");
      add(group, "text", { x, y, "font-size": size }, label);
    });
    for (let level = 0; level <= top; level++) {
      add(svg, "text", { class: "axis", x: 20, y: height(level), "font-size": 11 }, level ? `level ${level}` : boxes.some((box) => box.folded && !box.level) ? "hosts" : "ranks");
    }
    this.packets = add(svg, "g");
  }

  // line joins two boxes, and keeps to one side as traffic on a road does.
  line(from, to, aside) {
    const [a, b] = [this.centres[from], this.centres[to]];
    const edge = (Math.sign(b.y - a.y) * Tree.BOX) / 2;
    const [dx, dy] = [b.x - a.x, b.y - a.y - 2 * edge];
    const [right, down] = [dy, -dx].map((part) => (aside * part) / (Math.hypot(dx, dy) || 1));
    return { x1: a.x + right, y1: a.y + edge + down, x2: b.x + right, y2: b.y - edge + down };
  }

  // show draws the ways of some transfers.
  show(transfers) {
    this.legs.replaceChildren();
    this.packets.replaceChildren();
    this.moving = transfers.flatMap(({ legs }, i) => {
      const colour = HUES[i % HUES.length];
      const turns = 1 + Math.max(0, ...legs.map((leg) => leg[2]));
      return legs.map(([from, to, turn]) => {
        const line = this.line(from, to, 1.5);
        add(this.legs, "line", { class: "leg", stroke: colour, ...line });
        return { line, turn, turns, final: this.levels[to] === 0, packet: add(this.packets, "circle", { r: 5.5, fill: colour }) };
      });
    });
  }

  // move puts each packet a share of the way along. At the end it rests just short of its receiver.
  move(share) {
    for (const { line, turn, turns, final, packet } of this.moving) {
      const along = Math.min(share * turns - turn, final ? 0.85 : Infinity);
      packet.setAttribute("visibility", along >= 0 && along < 1 ? "visible" : "hidden");
      packet.setAttribute("cx", line.x1 + along * (line.x2 - line.x1));
      packet.setAttribute("cy", line.y1 + along * (line.y2 - line.y1));
    }
  }
}

// Buffers draws a row for each rank, with a cell for each block.
class Buffers {
  static LEFT = 36;
  static TOP = 18;

  constructor(svg, { ranks, blocks, marks }) {
    this.marks = marks;
    this.columns = blocks.length;
    this.width = Math.min(44, 364 / blocks.length);
    const height = Math.max(3, Math.min(24, 384 / ranks));
    const [right, bottom] = [Buffers.LEFT + blocks.length * this.width + 2, Buffers.TOP + ranks * height + 2];
    Object.entries({ width: right, height: bottom, viewBox: `0 0 ${right} ${bottom}` }).forEach((pair) => svg.setAttribute(...pair));
    const label = (x, y, text) => add(svg, "text", { class: "axis", x, y, "font-size": 11 }, text);
    label(13, 8, "rank");
    blocks.forEach((name, i) => {
      if (i % Math.ceil(27 / this.width) === 0) label(Buffers.LEFT + (i + 0.5) * this.width, 8, name);
    });
    this.cells = [];
    this.tiny = Math.min(this.width, height) < 11;
    for (let rank = 0; rank < ranks; rank++) {
      const y = Buffers.TOP + rank * height;
      if (rank % Math.ceil(12 / height) === 0) label(13, y + height / 2, rank);
      blocks.forEach((_, i) => {
        const x = Buffers.LEFT + i * this.width;
        const gap = this.tiny ? 0 : 1;
        const rect = add(svg, "rect", { x: x + gap, y: y + gap, width: this.width - 2 * gap, height: height - 2 * gap });
        if (this.tiny) rect.style.strokeWidth = 0.5;
        this.cells.push({ rect, text: this.tiny ? null : add(svg, "text", { x: x + this.width / 2, y: y + height / 2 }) });
      });
    }
  }

  // show applies the changes of some rounds, and outlines those of the last.
  show(rounds, outline) {
    const held = new Map();
    rounds.forEach(({ changes }, i) => {
      for (const [rank, block, mark] of changes) held.set(rank * this.columns + block, [mark, outline && i === rounds.length - 1]);
    });
    this.cells.forEach((cell, i) => {
      const [mark, fresh] = held.get(i) ?? [-1, false];
      if (cell.mark === mark && cell.fresh === fresh) return;
      Object.assign(cell, { mark, fresh });
      const { text, share } = this.marks?.[mark] ?? { text: "", share: 0 };
      const lightness = share === 1 ? 33 : 94 - 38 * Math.sqrt(share);
      const colour = share ? `hsl(202 85% ${lightness}%)` : "#eceff2";
      cell.rect.setAttribute("fill", fresh && this.tiny ? HUES[1] : colour);
      cell.rect.setAttribute("class", fresh ? "fresh" : "");
      if (!cell.text) return;
      cell.text.textContent = share ? text : "";
      cell.text.setAttribute("class", share === 1 ? "inverse" : "");
      cell.text.setAttribute("font-size", Math.min(12, (this.width - 4) / (0.52 * Math.max(text.length, 1))));
    });
  }
}

// Lesson is one algorithm's panel.
class Lesson {
  constructor(data) {
    const panel = byId("lesson").content.firstElementChild.cloneNode(true);
    byId("lessons").append(panel);
    this.part = (selector) => panel.querySelector(selector);
    this.part("h2").textContent = data.name;
    this.part(".summary").textContent = data.summary;
    this.part(".key").textContent = data.key;
    this.data = data;
    this.tree = new Tree(this.part(".tree"), data);
    this.buffers = new Buffers(this.part(".buffers"), data);
  }

  // begin shows a round's transfers, with the holdings before it.
  begin(number) {
    const { rounds, ending } = this.data;
    const { title, transfers } = rounds[number] ?? { title: "", transfers: [] };
    this.part("h3").textContent = [title, number >= rounds.length - 1 && ending].filter(Boolean).join("\n");
    const list = this.part(".transfers");
    list.replaceChildren();
    transfers.forEach(({ text }, i) => (add(list, "li", {}, text).style.borderColor = HUES[i % HUES.length]));
    this.tree.show(transfers);
    this.buffers.show(rounds.slice(0, number), false);
  }

  end(number) {
    const { rounds } = this.data;
    this.buffers.show(rounds.slice(0, number + 1), number > 0 && number < rounds.length);
  }
}

// Player moves all lessons through their rounds together.
class Player {
  constructor(lessons) {
    this.lessons = lessons;
    this.last = byId("round").max = Math.max(...lessons.map(({ data }) => data.rounds.length - 1));
    this.jump(parseInt(location.hash.slice(1), 10) || 0);
  }

  // show goes to a round, and lets its transfers cross in the given time.
  show(number, duration) {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
    this.number = byId("round").value = Math.max(0, Math.min(number, this.last));
    byId("counter").textContent = `Round ${this.number} of ${this.last}`;
    byId("play").textContent = this.playing ? "Pause" : "Play";
    this.lessons.forEach((lesson) => lesson.begin(this.number));
    const start = performance.now();
    const advance = () => {
      const share = duration ? Math.min(1, (performance.now() - start) / duration) : 1;
      this.lessons.forEach((lesson) => lesson.tree.move(share));
      if (share < 1) this.frame = requestAnimationFrame(advance);
      else this.arrive();
    };
    advance();
  }

  arrive() {
    this.lessons.forEach((lesson) => lesson.end(this.number));
    if (!this.playing) return;
    this.timer = setTimeout(() => (this.number < this.last ? this.show(this.number + 1, CROSSING_MS) : this.jump(this.last)), PAUSE_MS);
  }

  jump(number) {
    this.playing = false;
    this.show(number, 0);
  }

  step() {
    this.playing = false;
    this.show(this.number + 1, this.number < this.last ? CROSSING_MS : 0);
  }

  toggle() {
    if (this.playing) return this.jump(this.number);
    this.playing = true;
    this.show(this.number < this.last ? this.number + 1 : 0, CROSSING_MS);
  }
}

const player = new Player(JSON.parse(byId("data").textContent).lessons.map((data) => new Lesson(data)));
const actions = {
  first: () => player.jump(0),
  back: () => player.jump(player.number - 1),
  play: () => player.toggle(),
  next: () => player.step(),
  last: () => player.jump(player.last),
};
const keys = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("round").addEventListener("input", (event) => player.jump(Number(event.target.value)));
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.activeElement.blur(); // Or else a space would press the focused button too.
  actions[keys[event.key]]();
});
