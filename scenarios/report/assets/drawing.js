"use strict";

const SVG = "http://www.w3.org/2000/svg";
const HUES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#7a5195", "#1b1f24"];
const hue = (index) => HUES[index % HUES.length];
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function formatTime(seconds) {
  const [scale, unit] = [[1, "s"], [1e-3, "ms"], [1e-6, "us"]].find(([least]) => seconds >= least) ?? [1e-9, "ns"];
  return Number((seconds / scale).toPrecision(4)) + unit;
}

// Lettering measures labels in the reader's own font. Pictures are drawn at their true size, so text never shrinks.
class Lettering {
  static LEAST = 12;

  constructor(element) {
    const style = getComputedStyle(element);
    this.em = parseFloat(style.fontSize);
    this.size = Math.max(Lettering.LEAST, Math.round(0.74 * this.em));
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `${this.size}px ${style.fontFamily}`;
  }

  width(text) {
    return this.ruler.measureText(text).width;
  }

  widest(texts) {
    return [...new Set(texts)].reduce((most, text) => Math.max(most, this.width(text)), 0);
  }

  // fitted cuts the start off a text until it fits, since names differ at their ends.
  fitted(text, room) {
    let cut = 0;
    while (cut < text.length && this.width((cut ? "…" : "") + text.slice(cut)) > room) cut++;
    return cut === 0 ? text : cut < text.length ? "…" + text.slice(cut) : "";
  }

  // open empties a picture, and gives it its size.
  open(svg, width, height) {
    svg.replaceChildren();
    set(svg, { width, height, viewBox: `0 0 ${width} ${height}`, "font-size": this.size });
  }
}

// Tree draws the fabric, what has failed in it, and the transfers that cross it.
class Tree {
  constructor(svg, data, lettering, isClickable) {
    Object.assign(this, { svg, data, lettering, isClickable });
    this.levels = [];
    for (const box of data.boxes) (this.levels[box.level] ??= []).push(box);
    this.left = lettering.widest(["level 0", data.hostsAre]) + 6;
    this.hostLabel = lettering.widest(this.levels[0].map((box) => box.label)) + 4;
    this.right = this.hostLabel / 4 + 1;
  }

  // leastWidth has room for the hosts' labels in two rows, and for short names of switches.
  get leastWidth() {
    const longest = this.lettering.width("s0.00");
    const slot = (boxes, level) =>
      level ? Math.min(longest, this.lettering.widest(boxes.map((box) => box.label))) + 7 : Math.max(this.hostLabel / 2, this.isClickable ? 14 : 0);
    return this.left + this.right + Math.max(...this.levels.map((boxes, level) => boxes.length * slot(boxes, level)).filter(Boolean));
  }

  draw(width, height) {
    const { svg, data, lettering } = this;
    const room = Math.max(width, this.leastWidth) - this.left - this.right;
    const hostSlot = room / this.levels[0].length;
    this.labelRows = 0.88 * hostSlot >= this.hostLabel ? 0 : hostSlot >= this.hostLabel ? 1 : 2;
    this.boxHeight = 1.7 * lettering.size;
    const top = this.levels.length - 1;
    const fixed = this.boxHeight + 8 + this.labelRows * 1.15 * lettering.size;
    const pitch = clamp((height - fixed) / Math.max(top, 1), 2.3 * this.boxHeight, 9 * this.boxHeight);
    lettering.open(svg, room + this.left + this.right, top * pitch + fixed);
    const heightOf = (level) => (top - level) * pitch + this.boxHeight / 2 + 5;
    this.centres = data.boxes.map((box) => ({ x: this.left + box.x * room, y: heightOf(box.level) }));
    this.wires = data.wires.map((wire) => this.drawWire(wire));
    this.legs = add(svg, "g", { class: "legs" });
    this.boxes = data.boxes.map((box, i) => this.drawBox(box, this.centres[i], room / this.levels[box.level].length));
    this.levels.forEach((_, level) => add(svg, "text", { class: "axis start", x: 0, y: heightOf(level) }, level ? `level ${level}` : data.hostsAre));
    this.packets = add(svg, "g", { class: "legs" });
    this.moving = new Map();
  }

  addPart(name, part, kind) {
    const group = add(this.svg, "g", { class: kind });
    add(group, "title", {}, name);
    if (part && this.isClickable) set(group, { "data-part": part, role: "button", "aria-label": name });
    return group;
  }

  drawWire({ lower, upper, name, part }) {
    const group = this.addPart(name, part, "wire");
    const line = this.line(lower, upper, 0);
    add(group, "line", line);
    if (part && this.isClickable) add(group, "line", { class: "target", ...line });
    return group;
  }

  drawBox(box, { x, y }, slot) {
    const { lettering, boxHeight: height } = this;
    const width = Math.min(Math.max(slot - 3, 0.88 * slot), Math.max(4 * lettering.size, lettering.width(box.label) + 8));
    const group = this.addPart(box.name, box.part, box.level ? "box" : box.ranks ? "box ranked" : "box idle");
    const shape = { x: x - width / 2, y: y - height / 2, width, height, rx: 2 };
    add(group, "rect", shape);
    const fill = add(group, "rect", { ...shape, class: "held", height: 0 });
    if (box.level || !this.labelRows) {
      add(group, "text", { x, y }, lettering.fitted(box.label, width - 2));
    } else {
      const row = Math.floor(box.x * this.levels[0].length) % this.labelRows;
      add(group, "text", { x, y: y + height / 2 + (0.7 + 1.15 * row) * lettering.size }, box.label);
    }
    const arm = Math.min(width / 2, 0.3 * lettering.size + 1);
    const corner = `M${x + width / 2 - 2 * arm} ${y - height / 2 - arm}`;
    add(group, "path", { class: "cross", d: `${corner}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}` });
    return { group, fill, shape };
  }

  // line joins two boxes, and keeps to one side as traffic on a road does.
  line(from, to, aside) {
    const [a, b] = [this.centres[from], this.centres[to]];
    const edge = (Math.sign(b.y - a.y) * this.boxHeight) / 2;
    const [dx, dy] = [b.x - a.x, b.y - a.y - 2 * edge];
    const [right, down] = [dy, -dx].map((part) => (aside * part) / (Math.hypot(dx, dy) || 1));
    return { x1: a.x + right, y1: a.y + edge + down, x2: b.x + right, y2: b.y - edge + down };
  }

  // showOutages marks what is down at a time, and what is yet to fail.
  showOutages(time) {
    const mark = (elements, key) => {
      const among = (test) => new Set(this.data.outages.filter(test).flatMap((outage) => outage[key] ?? []));
      const down = among(({ at, until }) => at <= time && time < (until ?? Infinity));
      const doomed = among(({ at }) => at > time);
      elements.forEach((element, i) => {
        element.classList.toggle("failed", down.has(i));
        element.classList.toggle("doomed", doomed.has(i) && !down.has(i));
      });
    };
    mark(this.boxes.map((box) => box.group), "boxes");
    mark(this.wires, "wires");
  }

  // showHoldings fills each host by the share that its ranks hold.
  showHoldings(shareOf, wrongRank) {
    this.data.boxes.forEach(({ ranks }, i) => {
      if (!ranks) return;
      const { group, fill, shape } = this.boxes[i];
      const height = (shape.height * ranks.reduce((sum, rank) => sum + shareOf(rank), 0)) / ranks.length;
      set(fill, { y: shape.y + shape.height - height, height });
      group.classList.toggle("wrong", ranks.includes(wrongRank));
    });
  }

  // showTransfers takes pairs of a transfer and how far it has come. At its end a packet rests just short of its receiver.
  showTransfers(underWay) {
    const wanted = new Map(underWay);
    for (const [transfer, legs] of this.moving) {
      if (wanted.has(transfer)) continue;
      for (const { track, packet } of legs) [track, packet].forEach((element) => element.remove());
      this.moving.delete(transfer);
    }
    for (const [transfer, share] of wanted) {
      if (!this.moving.has(transfer)) this.moving.set(transfer, this.drawTransfer(transfer));
      for (const { line, turn, turns, final, packet } of this.moving.get(transfer)) {
        const along = Math.min(share * turns - turn, final ? 0.85 : Infinity);
        const visibility = along >= 0 && along < 1 ? "visible" : "hidden";
        set(packet, { visibility, cx: line.x1 + along * (line.x2 - line.x1), cy: line.y1 + along * (line.y2 - line.y1) });
      }
    }
  }

  drawTransfer({ route, look }) {
    const legs = this.data.routes[route];
    const turns = 1 + Math.max(0, ...legs.map((leg) => leg[2]));
    const radius = (this.labelRows ? 0.3 : 0.42) * this.lettering.size;
    return legs.map(([from, to, turn]) => {
      const line = this.line(from, to, (0.1 + 0.2 * (look % 2)) * this.lettering.size);
      const track = add(this.legs, "line", { stroke: hue(look), "stroke-width": radius / 2, ...line });
      return { line, turn, turns, track, final: this.data.boxes[to].level === 0, packet: add(this.packets, "circle", { r: radius, fill: hue(look) }) };
    });
  }
}

// Buffers draws a row for each rank, with a cell for each block.
class Buffers {
  constructor(svg, { ranks, blocks, marks }, lettering, width, height) {
    const { size } = lettering;
    const [left, top] = [lettering.width("rank") + size, 1.5 * size];
    const textWidth = lettering.widest(marks.map((mark) => mark.text)) + 6;
    const across = Math.min(Math.max(4.6 * size, textWidth), (width - left - 2) / blocks.length);
    const down = clamp((height - top) / ranks, ranks <= 16 ? 1.3 * size : 3, 3.6 * size);
    Object.assign(this, { marks, lettering, across, isTiny: Math.min(across, down) < 1.1 * size, cells: [] });
    lettering.open(svg, left + blocks.length * across + 2 + size / 2, top + ranks * down + size / 2);
    const label = (x, y, text) => add(svg, "text", { class: "axis", x, y }, text);
    const everyNth = (need, room) => 2 ** Math.max(0, Math.ceil(Math.log2(need / room)));
    label((left - size) / 2, size / 2, "rank");
    const columnStep = everyNth(lettering.widest(blocks) + 4, across);
    blocks.forEach((name, i) => i % columnStep || label(left + (i + 0.5) * across, size / 2, name));
    const gap = this.isTiny ? 0 : 1;
    this.labels = [];
    for (let rank = 0; rank < ranks; rank++) {
      const y = top + rank * down;
      if (rank % everyNth(1.1 * size, down) === 0) this.labels[rank] = label((left - size) / 2, y + down / 2, rank);
      blocks.forEach((_, i) => {
        const x = left + i * across;
        const rect = add(svg, "rect", { x: x + gap, y: y + gap, width: across - 2 * gap, height: down - 2 * gap });
        this.cells.push({ rect, text: this.isTiny ? null : add(svg, "text", { x: x + across / 2, y: y + down / 2 }) });
      });
    }
    svg.classList.toggle("tiny", this.isTiny);
  }

  // show takes the mark of each cell, and the set of those that have just changed.
  show(held, changed, wrongRank) {
    this.labels.forEach((label, rank) => label.classList.toggle("wrong", rank === wrongRank));
    this.cells.forEach((cell, i) => {
      const [mark, fresh] = [held[i], changed.has(i)];
      if (cell.mark === mark && cell.fresh === fresh) return;
      Object.assign(cell, { mark, fresh });
      const { text, brief, share, passing } = this.marks[mark] ?? { text: "", share: 0 };
      const blue = `hsl(202 85% ${share === 1 ? 33 : 94 - 38 * Math.sqrt(share)}%)`;
      const colour = passing ? (share ? "#8c3f70" : "#e3b5d2") : share ? blue : "#eceff2";
      set(cell.rect, { fill: fresh && this.isTiny && !passing && share ? hue(1) : colour, class: fresh ? "fresh" : "" });
      if (!cell.text) return;
      const fits = (candidate) => candidate && this.lettering.width(candidate) <= this.across - 2;
      cell.text.textContent = share || passing ? ([text, brief].find(fits) ?? "") : "";
      cell.text.setAttribute("class", share === 1 ? "inverse" : "");
    });
  }
}

// Lanes draws each rank's transfers along the clock that all panels share.
class Lanes {
  constructor(svg, { ranks, clock }, lettering, width, height, length) {
    const { size } = lettering;
    const left = lettering.width(clock.lanesAre) + 6;
    const bottom = Math.max(height - 1.5 * size, 3 * size);
    const pitch = bottom / ranks;
    lettering.open(svg, width, bottom + 1.5 * size);
    this.x = (time) => left + ((width - left - 2) * time) / length;
    add(svg, "rect", { x: left, y: 0, width: width - left - 2, height: bottom });
    const paths = HUES.map(() => []);
    for (const { start, end, rank, look } of clock.flights) {
      paths[look % HUES.length].push(`M${this.x(start)} ${(rank + 0.5) * pitch}h${Math.max(0.6, this.x(end) - this.x(start) - 0.6)}`);
    }
    paths.forEach((path, i) => add(svg, "path", { d: path.join(""), stroke: hue(i), "stroke-width": Math.max(0.7 * pitch, 0.6) }));
    for (const { at } of clock.events ?? []) add(svg, "path", { class: "event", d: `M${this.x(at)} 0v${bottom}` });
    add(svg, "text", { class: "axis start", x: 0, y: bottom / 2 }, clock.lanesAre);
    add(svg, "text", { class: "axis start", x: left, y: bottom + 0.8 * size }, "0");
    add(svg, "text", { class: "axis end", x: width - 2, y: bottom + 0.8 * size }, formatTime(length));
    this.cursor = add(svg, "line", { class: "cursor", y1: 0, y2: bottom });
  }

  show(time) {
    set(this.cursor, { x1: this.x(time), x2: this.x(time) });
  }
}
