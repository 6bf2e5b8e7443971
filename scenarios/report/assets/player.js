const IS_STILL = matchMedia("(prefers-reduced-motion: reduce)").matches;
const CROSSING_MS = IS_STILL ? 0 : 1000;
const PAUSE_MS = 700;
const WHOLE_CLOCK_MS = 10000;
const CLOCK_TICKS = 1000;
const MOST_SIDE_BY_SIDE = 4;

// address is the part of the URL after #. A number alone is a round.
const address = {
  read: (text = location.hash.slice(1)) => new URLSearchParams(/^\d+$/.test(text) ? { round: text } : text),
  format: (values) => (values.size === 1 && values.has("round") ? values.get("round") : String(values)),
};

// Panel plays one algorithm or planner.
class Panel {
  constructor(parent, data, isClickable) {
    this.data = data;
    this.element = add(parent, "section", { class: "lesson" });
    add(this.element, "h2", {}, data.name);
    add(this.element, "p", { class: "summary" }, data.summary);
    this.heading = add(this.element, "h3");
    this.stage = add(this.element, "div", { class: "stage" });
    this.scroller = add(this.stage, "div", { class: "scroller" });
    this.lettering = new Lettering(this.element);
    const picture = add(this.scroller, "svg", { class: "tree", role: "group", "aria-label": "Messages crossing the fabric" });
    this.tree = new Tree(picture, data, this.lettering, isClickable);
    this.state = add(this.stage, "div", { class: "state" });
    add(this.element, "p", { class: "key" }, (isClickable ? "Click a host, switch or link to fail or mend it. " : "") + data.key);
    this.columns = Math.max(data.blocks?.length ?? 0, 1);
  }

  // draw fills the given height if it can. Length is that of the clock, or zero to play by round.
  draw(height, length) {
    const { data, lettering, state } = this;
    const widthForBoth = data.blocks ? 2.1 * this.tree.leastWidth : this.tree.leastWidth + 20 * lettering.em;
    const isWide = this.stage.clientWidth > Math.max(52 * lettering.em, widthForBoth);
    this.stage.classList.toggle(data.blocks ? "halved" : "flanked", isWide);
    this.tree.draw(this.scroller.clientWidth, height * (isWide ? 0.95 : data.blocks ? 0.36 : 0.6));
    const room = isWide ? height : height - this.scroller.offsetHeight - lettering.em / 2;
    const width = Math.max(state.clientWidth, 12 * lettering.em);
    const hasColumns = Boolean(data.blocks) && width > 25 * lettering.em;
    state.replaceChildren();
    state.classList.toggle("columns", hasColumns);
    this.buffers = this.lanes = null;
    if (data.blocks) {
      const picture = add(state, "svg", { class: "buffers", role: "img", "aria-label": "What each rank holds" });
      this.buffers = new Buffers(picture, data, lettering, (hasColumns ? 0.6 : 1) * width - lettering.size, room);
    }
    const aside = add(state, "div", { class: "aside" });
    if (length && data.clock) {
      const picture = add(aside, "svg", { class: "lanes", role: "img", "aria-label": "Transfers along the clock" });
      this.lanes = new Lanes(picture, data, lettering, Math.max(aside.clientWidth, 7 * lettering.em), hasColumns ? room : 4.5 * lettering.em, length);
    }
    this.list = add(aside, "ul", { class: "transfers" });
    this.list.style.maxHeight = `${Math.max(room - (this.lanes ? 4.5 * lettering.em : 0), 7 * lettering.em)}px`;
    for (const { at, text } of (length && data.clock?.events) || []) add(this.list, "li", {}, `${formatTime(at)}: ${text}`);
  }

  // hold shows the holdings after some changes, of which the last are fresh.
  hold(changes, fresh, wrongRank) {
    const { ranks, marks } = this.data;
    const held = new Int32Array(ranks * this.columns).fill(-1);
    const cell = ([rank, block]) => rank * this.columns + block;
    for (const change of changes) held[cell(change)] = change[2];
    const rowOf = (rank) => held.subarray(rank * this.columns, (rank + 1) * this.columns);
    this.tree.showHoldings((rank) => rowOf(rank).reduce((sum, mark) => sum + (marks[mark]?.share ?? 0), 0) / this.columns, wrongRank);
    this.buffers?.show(held, new Set(fresh.map(cell)), wrongRank);
  }

  // begin shows a round's transfers, with the holdings before it.
  begin(number) {
    const { rounds, ending } = this.data;
    const { title, transfers } = rounds[number] ?? { title: "", transfers: [] };
    const isOver = number >= rounds.length - 1;
    this.heading.textContent = [title, isOver && ending].filter(Boolean).join("\n");
    this.heading.classList.toggle("wrong", isOver && Boolean(this.data.isWrong));
    this.list.replaceChildren();
    for (const { text, look } of transfers) add(this.list, "li", {}, text).style.borderColor = hue(look);
    this.transfers = transfers;
    this.tree.showOutages(-1);
    this.hold(rounds.slice(0, number).flatMap((round) => round.changes), []);
  }

  move(share) {
    this.tree.showTransfers(this.transfers.map((transfer) => [transfer, share]));
  }

  end(number) {
    const { rounds, wrongRank } = this.data;
    const fresh = (number > 0 && rounds[number]?.changes) || [];
    this.hold(rounds.slice(0, number + 1).flatMap((round) => round.changes), fresh, number >= rounds.length - 1 ? wrongRank : undefined);
  }

  showTime(time) {
    const { clock, rounds } = this.data;
    if (!clock) return;
    const flights = clock.flights.filter(({ start, end }) => start <= time && time < end);
    const shareOf = ({ start, end, laps = 1 }) => ((laps * (time - start)) / (end - start)) % 1;
    this.tree.showTransfers(flights.map((flight) => [flight, shareOf(flight)]));
    this.tree.showOutages(time);
    this.hold([...rounds[0].changes, ...clock.changes.filter((change) => change[3] <= time)], []);
    this.lanes.show(time);
    const events = (clock.events ?? []).filter(({ at }) => at <= time);
    [...this.list.children].forEach((item, i) => item.classList.toggle("later", i >= events.length));
    const doing = events.at(-1)?.text ?? (flights.length ? "Under way" : time ? "Hosts are at work" : "At the start");
    this.heading.textContent = time >= clock.length ? clock.ending : doing;
  }
}

// Player moves the chosen panels together, by round or on one clock, and keeps its place in the address.
class Player {
  // onPart, if given, is called with the name of a host, link or switch that was clicked.
  constructor(root, show, onPart) {
    Object.assign(this, { root, show, onPart, life: new AbortController() });
    root.replaceChildren();
    this.addControls();
    this.verdict = add(root, "p", { class: "verdict" });
    this.grid = add(root, "div", { id: "lessons" });
    const { signal } = this.life;
    this.grid.addEventListener("click", ({ target }) => {
      const part = target.closest("[data-part]");
      if (part) onPart(part.dataset.part);
    });
    document.addEventListener("keydown", (event) => this.press(event), { signal });
    addEventListener("hashchange", () => this.open(address.read()), { signal });
    addEventListener("resize", () => this.resize(), { signal });
    this.open(address.read(location.hash.slice(1) || show.place));
  }

  close() {
    this.halt();
    clearTimeout(this.noting);
    this.life.abort();
  }

  addControls() {
    const bar = add(this.root, "nav", { id: "controls", "aria-label": "Player" });
    this.actions = {
      first: () => this.jump(0),
      back: () => this.jump(this.neighbour(-1)),
      play: () => this.toggle(),
      next: () => this.step(),
      last: () => this.jump(this.last),
    };
    const buttons = { first: ["Start", "Home"], back: ["Back", "Left or Page Up"], play: ["Play", "Space"], next: ["Next", "Right or Page Down"], last: ["End", "End"] };
    for (const [id, [text, title]] of Object.entries(buttons)) add(bar, "button", { id, title, type: "button" }, text).onclick = this.actions[id];
    this.playButton = bar.querySelector("#play");
    this.slider = add(bar, "input", { id: "round", type: "range", min: 0, value: 0, "aria-label": "Position" });
    this.slider.oninput = () => this.jump(this.onClock ? this.last * (this.slider.value / CLOCK_TICKS) : Number(this.slider.value));
    this.counter = add(bar, "output", { id: "counter", for: "round" });
    this.mode = add(bar, "select", { id: "mode", "aria-label": "How to play" });
    add(this.mode, "option", { value: "round" }, `by ${this.show.turn.toLowerCase()}`);
    add(this.mode, "option", { value: "clock" }, "on one clock");
    this.mode.onchange = () => this.choose(0);
    this.selectors = this.show.selectors.map((selector) => this.addSelector(bar, selector));
    add(bar, "button", { id: "screen", type: "button" }, "Full screen").onclick = () =>
      document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen();
  }

  addSelector(bar, { label, options, together }) {
    const select = add(add(bar, "label", {}, `${label} `), "select", { name: label });
    if (options.length <= MOST_SIDE_BY_SIDE) add(select, "option", { value: "all" }, "side by side");
    for (const option of options) add(select, "option", { value: option }, option);
    select.dataset.usual = together && options.length <= MOST_SIDE_BY_SIDE ? "all" : options[0];
    select.onchange = () => this.choose(this.onClock ? 0 : this.position);
    return select;
  }

  // open goes to the place that an address gives.
  open(values) {
    for (const select of this.selectors) {
      select.value = values.get(`show ${select.name}`);
      if (!select.value) select.value = select.dataset.usual;
    }
    this.mode.value = values.has("time") ? "clock" : "round";
    this.choose(Number(values.get("time") ?? values.get("round")) || 0);
  }

  // place is what open takes to come back here.
  get place() {
    const values = new URLSearchParams();
    for (const { name, value, dataset } of this.selectors) if (value !== dataset.usual) values.set(`show ${name}`, value);
    if (this.onClock || this.position) values.set(this.onClock ? "time" : "round", this.position);
    return values;
  }

  // note writes the place into the address. Browsers refuse to do so many times a second.
  note(atOnce) {
    const leastGap = 120;
    clearTimeout(this.noting);
    if (this.life.signal.aborted) return;
    if (!atOnce && performance.now() - this.notedAt < leastGap) {
      this.noting = setTimeout(() => this.note(), leastGap);
      return;
    }
    const others = [...address.read()].filter(([key]) => !/^(round$|time$|show )/.test(key));
    const text = address.format(new URLSearchParams([...others, ...this.place]));
    if (text === location.hash.slice(1)) return;
    this.notedAt = performance.now();
    history.replaceState(null, "", text ? `#${text}` : this.show.place ? "#0" : location.pathname + location.search);
  }

  // choose lays out the panels that the selectors pick.
  choose(position) {
    this.halt();
    const isChosen = ({ choices }) => this.selectors.every(({ value }, i) => value === "all" || value === choices[i]);
    const chosen = this.show.panels.filter(isChosen);
    this.grid.replaceChildren();
    this.panels = chosen.map((data) => new Panel(this.grid, data, Boolean(this.onPart)));
    this.verdict.textContent = chosen.length ? [...new Set(chosen.map((data) => data.verdict))].join(" ").trim() : "No case has these values.";
    this.mode.options[1].disabled = !chosen.length || chosen.some((data) => !data.clock);
    if (this.mode.options[1].disabled && this.mode.value === "clock") [this.mode.value, position] = ["round", 0];
    this.onClock = this.mode.value === "clock";
    this.last = Math.max(0, ...chosen.map((data) => (this.onClock ? data.clock.length : data.rounds.length - 1)));
    this.slider.max = this.onClock ? CLOCK_TICKS : this.last;
    const moments = ({ clock }) => [clock.length, ...clock.flights.map(({ end }) => end), ...(clock.events ?? []).map(({ at }) => at)];
    this.stops = this.onClock ? [...new Set([0, ...chosen.flatMap(moments)])].sort((a, b) => a - b) : null;
    this.draw();
    this.jump(position);
  }

  // draw shares out the window. Where what stands above leaves too little, it counts on being scrolled to.
  draw() {
    const { panels, grid } = this;
    if (!panels.length) return;
    const { em } = panels[0].lettering;
    const need = Math.max(19 * em, ...panels.map((panel) => panel.tree.leastWidth)) + 1.5 * em;
    const fitting = clamp(Math.floor((grid.clientWidth + 1.5 * em) / need), 1, panels.length);
    const rows = Math.ceil(panels.length / fitting);
    grid.style.gridTemplateColumns = `repeat(${Math.ceil(panels.length / rows)}, minmax(0, 1fr))`;
    const stage = panels[0].stage.getBoundingClientRect().top;
    const below = (top) => innerHeight - (stage - top) - 3.2 * em;
    const unscrolled = below(-scrollY);
    const height = unscrolled >= 19 * em && !document.fullscreenElement ? unscrolled : below(this.root.getBoundingClientRect().top);
    this.drawnFor = [innerWidth, innerHeight];
    for (const panel of panels) panel.draw(Math.max((height - (rows - 1) * 7 * em) / rows, (panel.data.blocks ? 15 : 11) * em), this.onClock ? this.last || 1e-9 : 0);
  }

  // resize passes over a phone's bars, which come and go as it scrolls.
  resize() {
    const [width, height] = this.drawnFor ?? [];
    if (innerWidth !== width || Math.abs(innerHeight - height) > 0.15 * height) this.choose(this.position);
  }

  halt() {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
  }

  // animate calls back with shares from 0 to 1 over a duration, and then calls done.
  animate(duration, each, done) {
    this.halt();
    this.playButton.textContent = this.playing ? "Pause" : "Play";
    const start = performance.now();
    const advance = () => {
      const share = duration ? Math.min(1, (performance.now() - start) / duration) : 1;
      each(share);
      if (share < 1) this.frame = requestAnimationFrame(advance);
      else done();
    };
    advance();
  }

  goToRound(number, duration) {
    this.position = this.slider.value = Math.round(clamp(number, 0, this.last));
    this.counter.textContent = `${this.show.turn} ${this.position} of ${this.last}`;
    this.note();
    for (const panel of this.panels) panel.begin(this.position);
    this.animate(duration, (share) => this.panels.forEach((panel) => panel.move(share)), () => {
      for (const panel of this.panels) panel.end(this.position);
      if (!this.playing) return;
      this.timer = setTimeout(() => (this.position < this.last ? this.goToRound(this.position + 1, CROSSING_MS) : this.jump(this.last)), PAUSE_MS);
    });
  }

  goToTime(time, duration) {
    const [from, to] = [duration ? this.position : 0, clamp(time, 0, this.last)];
    const showShare = (share) => {
      this.position = share < 1 ? from + share * (to - from) : to;
      this.slider.value = (CLOCK_TICKS * this.position) / (this.last || 1);
      this.counter.textContent = `${formatTime(this.position)} of ${formatTime(this.last)}`;
      for (const panel of this.panels) panel.showTime(this.position);
      this.note();
    };
    this.animate(duration, showShare, () => this.playing && this.jump(to));
  }

  // neighbour is the next round or the last, or the nearest arrival or event that lies visibly apart.
  neighbour(direction) {
    if (!this.onClock) return this.position + direction;
    const isApart = (stop) => direction * (stop - this.position) > this.last / 100;
    return direction > 0 ? (this.stops.find(isApart) ?? this.last) : (this.stops.findLast(isApart) ?? 0);
  }

  go(position, duration) {
    if (this.onClock) this.goToTime(position, duration);
    else this.goToRound(position, duration);
  }

  jump(position) {
    this.playing = false;
    this.go(position, 0);
  }

  step() {
    this.playing = false;
    this.go(this.neighbour(1), this.position < this.last ? CROSSING_MS : 0);
  }

  toggle() {
    if (this.playing) return this.jump(this.position);
    this.playing = true;
    if (!this.onClock) return this.goToRound(this.position < this.last ? this.position + 1 : 0, CROSSING_MS);
    if (this.position >= this.last) this.position = 0;
    this.goToTime(this.last, WHOLE_CLOCK_MS * (1 - this.position / this.last) || 0);
  }

  // press leaves a field its own keys, but for those that a presenter's remote sends.
  press(event) {
    const keys = { Home: "first", ArrowLeft: "back", PageUp: "back", " ": "play", ArrowRight: "next", PageDown: "next", End: "last" };
    const owners = event.key.startsWith("Page") ? "textarea, dialog" : "textarea, dialog, select, summary, form, input:not(#round), #saving, #screen";
    if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey || event.target.closest?.(owners)) return;
    event.preventDefault();
    document.activeElement.blur(); // Or else a space would press the focused button too.
    this.actions[keys[event.key]]();
  }
}
