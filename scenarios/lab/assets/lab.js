const TYPING_MS = 250;
const byId = (id) => document.getElementById(id);

// messagesOf sends a state to the lab, and yields each line of its response.
async function* messagesOf(state, signal, more = "") {
  const response = await fetch(`/ask${location.search}${more}`, { method: "POST", body: state, signal });
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

function linkTo(parent, name, text) {
  return add(parent, "a", { href: URL.createObjectURL(new Blob([text])), download: name }, `Download ${name}`);
}

// Field is one control of a view.
class Field {
  constructor(form, control, onChange) {
    const { name, label, kind, least, most, hint = "" } = control;
    this.control = control;
    if (kind === "button") {
      this.input = add(form, "button", { type: "button", name }, label);
      this.input.onclick = () => onChange(this);
      return;
    }
    const isWide = kind === "editor" || control.options?.some((option) => option.text.length > 20);
    const wrapper = add(form, "label", { class: isWide ? "whole" : "" });
    this.caption = add(wrapper, "span", {}, label);
    if (kind === "select") {
      this.input = add(wrapper, "select", { name });
    } else if (kind === "editor") {
      const editor = add(wrapper, "div", { class: "editor" });
      this.numbers = add(editor, "div", { class: "numbers", "aria-hidden": true });
      this.input = add(editor, "textarea", { name, wrap: "off", spellcheck: false, autocapitalize: "off" });
    } else {
      this.input = add(wrapper, "input", { name, type: kind, placeholder: hint, spellcheck: false, autocapitalize: "off" });
      if (kind !== "text") set(this.input, { min: least, max: most });
      if (control.options) this.input.setAttribute("list", (this.suggestions = add(wrapper, "datalist", { id: `${name}-list` })).id);
    }
    this.input.oninput = () => {
      this.fit();
      onChange(this, kind !== "select");
    };
  }

  // update leaves alone what the user is typing.
  update(control, isTyping) {
    this.control = control;
    if (control.kind === "button") return;
    const list = control.kind === "select" ? this.input : this.suggestions;
    const options = JSON.stringify(control.options);
    if (list && options !== this.options) list.replaceChildren(...control.options.map(({ text, value }) => new Option(text, value)));
    this.options = options;
    if (!isTyping && this.input.value !== control.value) this.input.value = control.value;
    this.fit();
  }

  // fit makes an editor as large as its text, so that the numbers scroll with it.
  fit() {
    if (this.control.kind === "range") this.caption.textContent = `${this.control.label}: ${this.input.value}`;
    if (!this.numbers) return;
    const lines = this.input.value.split("\n");
    set(this.input, { rows: lines.length, cols: lines.reduce((most, line) => Math.max(most, line.length + 2), 20) });
    while (this.numbers.children.length > lines.length) this.numbers.lastChild.remove();
    while (this.numbers.children.length < lines.length) add(this.numbers, "div", {}, this.numbers.children.length + 1);
  }

  markLine(line = 0) {
    if (!this.numbers) return;
    this.input.style.setProperty("--line", line);
    [...this.numbers.children].forEach((number, i) => number.classList.toggle("wrong", i + 1 === line));
    const [editor, number] = [this.numbers.parentElement, this.numbers.children[line - 1]];
    if (number && document.activeElement !== this.input) editor.scrollTop = number.offsetTop - editor.clientHeight / 2;
  }
}

// Lab keeps the address, the form and the answer in step. The address alone says what is shown.
class Lab {
  constructor() {
    this.fields = new Map();
    addEventListener("hashchange", () => this.ask());
    byId("form").onsubmit = (event) => event.preventDefault();
    byId("cancel").onclick = () => this.fail("Cancelled.");
    byId("again").onclick = () => this.ask();
    byId("save-page").onclick = () => this.savePage();
    byId("save-scenario").onclick = () => this.offer("The scenario", this.answer.scenario, [{ name: "scenario.yaml", text: this.answer.scenario }]);
    byId("save-command").onclick = () => this.offer("The command", this.answer.command, []);
    byId("copy").onclick = () => navigator.clipboard.writeText(byId("saved").querySelector("textarea").value);
    byId("close").onclick = () => byId("saved").close();
    this.ask();
  }

  // state is the address, with the player's place as it is this instant.
  get state() {
    this.player?.note(true);
    return address.read();
  }

  // change writes the form into the address. Typing makes one entry in the history, and waits for a pause.
  change(field, isTyping, edit = () => {}) {
    const state = new URLSearchParams({ view: this.view });
    for (const [name, { input, control }] of this.fields) {
      const isImplied = control.kind === "button" || (control.kind === "editor" && input.value === control.usual.replaceAll("\r\n", "\n"));
      if (!isImplied && !field.control.resets?.includes(name)) state.set(name, field.control.clears?.includes(name) ? "" : input.value);
    }
    for (const [key, value] of this.player?.place ?? []) state.set(key, value);
    edit(state);
    this.stop();
    this.player?.close();
    const go = () => {
      history[isTyping && this.typedIn === field ? "replaceState" : "pushState"](null, "", `#${state}`);
      this.typedIn = isTyping ? field : null;
      this.ask(this.typedIn);
    };
    if (isTyping) this.typing = setTimeout(go, TYPING_MS);
    else go();
  }

  // toggle fails a part that was clicked, or mends it. One that fails in mid-broadcast is played at once.
  toggle(part) {
    const partsOf = (name) => this.fields.get(name).input.value.split(/[\s,]+/).filter(Boolean);
    const holder = ["down", "later"].find((name) => partsOf(name).includes(part));
    const name = holder ?? this.fields.get("click").input.value;
    const field = this.fields.get(name);
    field.input.value = (holder ? partsOf(name).filter((other) => other !== part) : [...partsOf(name), part]).join(" ");
    this.playsAtOnce = !holder && name === "later";
    this.change(field, false, (state) => {
      if (!this.playsAtOnce) return;
      state.delete("round");
      state.set("time", 0);
    });
  }

  stop() {
    clearTimeout(this.typing);
    this.request?.abort();
    byId("working").hidden = true;
  }

  // follow gives the last message of a request, or nothing if it failed or another took its place.
  async follow(state, more, onControls) {
    this.stop();
    const { signal } = (this.request = new AbortController());
    const start = performance.now();
    try {
      for await (const message of messagesOf(state, signal, more)) {
        if (signal.aborted) return;
        if (message.controls) onControls(message.controls);
        else if (message.progress) this.showProgress(message.progress, performance.now() - start);
        else if (message.error) return this.fail(message.error, message.line);
        else return message;
      }
      throw new TypeError("the response ended early");
    } catch (error) {
      if (!signal.aborted) this.fail(error instanceof TypeError ? "The lab does not answer. Is fabricsim serve still running?" : error.message);
    } finally {
      if (!signal.aborted) byId("working").hidden = true;
    }
  }

  async ask(typedIn) {
    this.player?.close();
    const state = address.read();
    const tabs = [...byId("views").children];
    const view = state.get("view") ?? tabs[0].dataset.view;
    if (view !== this.view) this.enter(view);
    for (const tab of tabs) {
      if (tab.dataset.view === view) set(tab, { "aria-current": "page", href: `#${new URLSearchParams({ view, ...Object.fromEntries(state) })}` });
      else tab.removeAttribute("aria-current");
    }
    const answer = await this.follow(state, "", (controls) => this.showControls(controls, typedIn));
    if (answer) this.showAnswer(answer);
  }

  enter(view) {
    this.view = view;
    this.player = null;
    this.fields.clear();
    for (const id of ["form", "opening", "player", "details"]) byId(id).replaceChildren();
  }

  showControls(controls, typedIn) {
    for (const control of controls) {
      if (!this.fields.has(control.name)) this.fields.set(control.name, new Field(byId("form"), control, (...change) => this.change(...change)));
      const field = this.fields.get(control.name);
      field.update(control, field === typedIn);
    }
  }

  showProgress({ done, total }, elapsed) {
    const [bar, text] = byId("working").children;
    if (done) set(bar, { value: done, max: total });
    else bar.removeAttribute("value");
    text.textContent = `${total > 1 ? `${done} of ${total} done, ` : ""}${(elapsed / 1000).toFixed(1)} s`;
    byId("working").hidden = false;
    byId("answer").classList.add("stale");
  }

  // settle says whether what is shown answers the address.
  settle(error, line) {
    byId("error").hidden = !error;
    byId("error").firstChild.textContent = error;
    byId("answer").classList.toggle("stale", Boolean(error));
    for (const button of byId("saving").children) button.disabled = Boolean(error);
    for (const field of this.fields.values()) field.markLine(line);
  }

  fail(error, line) {
    this.stop();
    this.settle(error, line);
  }

  showAnswer(answer) {
    this.answer = answer;
    this.settle("", answer.line);
    const scrolled = [...document.querySelectorAll(".scroller")].map((scroller) => scroller.scrollLeft);
    const { scrollX, scrollY } = window;
    byId("opening").innerHTML = answer.opening;
    byId("details").innerHTML = answer.details;
    this.player = answer.show && new Player(byId("player"), answer.show, this.fields.has("click") ? (part) => this.toggle(part) : undefined);
    document.querySelectorAll(".scroller").forEach((scroller, i) => (scroller.scrollLeft = scrolled[i] ?? 0));
    scrollTo(scrollX, scrollY);
    // A wrong schedule opens where it goes wrong.
    if (answer.line) this.player.jump(answer.show.panels[0].rounds.length - 1);
    if (this.playsAtOnce && !IS_STILL) this.player.toggle();
    this.playsAtOnce = false;
  }

  async savePage() {
    const saved = await this.follow(this.state, "&page", () => {});
    if (!saved) return;
    this.settle("", this.answer.line);
    const link = linkTo(document.body, `${this.view}.html`, saved.page);
    link.click();
    link.remove();
  }

  // offer shows a text, with the files that go with it.
  offer(title, text, files) {
    const dialog = byId("saved");
    dialog.querySelector("h2").textContent = title;
    dialog.querySelector("textarea").value = text;
    byId("downloads").replaceChildren();
    for (const file of [...files, ...(this.answer.files ?? [])]) linkTo(byId("downloads"), file.name, file.text);
    dialog.showModal();
  }
}

new Lab();
