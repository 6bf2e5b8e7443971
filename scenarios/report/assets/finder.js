// Finder looks a switch, NIC or link up by name and port, and points to it on the picture of the fabric.
class Finder {
  static MOST_LISTED = 100;

  constructor(figure, directory) {
    Object.assign(this, directory);
    this.names = this.nodes.map(({ name }) => name.toLowerCase());
    this.linksOf = this.nodes.map(() => []);
    for (const [a, portA, b, portB] of this.links) {
      this.linksOf[a].push([a, portA, b, portB]);
      this.linksOf[b].push([b, portB, a, portA]);
    }
    const panel = add(figure, "div", { id: "finder" });
    figure.prepend(panel);
    this.input = add(add(panel, "label", {}, "Find "), "input", { type: "search", placeholder: this.example, spellcheck: false });
    this.count = add(panel, "p", { class: "remark", role: "status" });
    this.list = add(panel, "ul");
    this.overlay = add(figure.querySelector(".sheet"), "div", { class: "found" });
    this.input.oninput = () => {
      history.replaceState(null, "", `#${new URLSearchParams({ find: this.input.value })}`);
      this.search();
    };
    addEventListener("hashchange", () => this.open());
    document.querySelectorAll("#findings tbody tr").forEach((row, i) => this.linkFinding(row.cells[2], this.findings[i], figure));
    this.open();
  }

  open() {
    this.input.value = new URLSearchParams(location.hash.slice(1)).get("find") ?? "";
    this.search();
  }

  linkFinding(cell, query, figure) {
    const text = cell.textContent;
    cell.replaceChildren();
    add(cell, "button", { type: "button" }, text).onclick = () => {
      this.input.value = query;
      this.input.oninput();
      figure.scrollIntoView();
    };
  }

  // named lists the nodes whose name, description, GUID or LID has a text. A whole name stands for that node alone.
  named(text) {
    const exact = this.names.indexOf(text);
    if (exact >= 0) return [exact];
    return [...this.names.keys()].filter((i) => this.names[i].includes(text) || this.nodes[i].also?.toLowerCase().includes(text));
  }

  // matches reads a name, a name with its port such as "leaf1[7]" or "leaf1 port 7", or two of those around " - ".
  matches(query) {
    const byPort = (text) => {
      const [, name, port] = text.match(/^(.+?)(?:\s*\[|\s+port\s*|[\s:/]+)(\d+)\]?$/) ?? [];
      return name && !this.names.includes(text) ? this.named(name).flatMap((i) => this.linksOf[i].filter((link) => link[1] === Number(port))) : [];
    };
    const [near, far] = query.split(" - ");
    if (far && !this.names.includes(query)) {
      const ends = [near, far].map((end) => byPort(end)[0]?.[0] ?? this.named(end)[0]);
      const links = (byPort(near).length ? byPort(near) : (this.linksOf[ends[0]] ?? [])).filter((link) => link[2] === ends[1]);
      return links.length || ends.includes(undefined) ? links : [[ends[0], null, ends[1], null]];
    }
    const links = byPort(query);
    const nodes = links.length ? [] : this.named(query);
    return [...links, ...nodes.map((node) => [node]), ...(nodes.length === 1 ? this.linksOf[nodes[0]].toSorted((a, b) => a[1] - b[1]) : [])];
  }

  endName(node, port) {
    return this.nodes[node].name + (port == null ? "" : `[${port}]`);
  }

  describe([a, portA, b, portB]) {
    if (b === undefined) return [this.nodes[a].name, this.nodes[a].also].filter(Boolean).join(", ");
    return `${this.endName(a, portA)} - ${this.endName(b, portB)}${portA == null ? ": no cable" : ""}`;
  }

  search() {
    const query = this.input.value.trim().toLowerCase();
    const found = query ? this.matches(query) : [];
    const listed = found.slice(0, Finder.MOST_LISTED);
    this.count.textContent = !query ? "" : !found.length ? "Nothing has that name and port." : found.length > listed.length ? `The first ${listed.length} of ${found.length}:` : "";
    this.list.replaceChildren();
    this.overlay.replaceChildren();
    for (const match of listed) add(add(this.list, "li"), "button", { type: "button" }, this.describe(match)).onclick = ({ target }) => this.point(match, target);
    if (listed.length) this.point(listed[0], this.list.querySelector("button"));
  }

  // point draws a link, or all those of a node.
  point([a, portA, b, portB], button) {
    this.list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    button.setAttribute("aria-current", true);
    this.overlay.replaceChildren();
    const lines = add(this.overlay, "svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" });
    const placeOf = (node) => this.places[this.nodes[node].box];
    const [x1, y1] = placeOf(a);
    for (const far of b === undefined ? this.linksOf[a].map((link) => link[2]) : [b]) {
      add(lines, "line", { x1, y1, x2: placeOf(far)[0], y2: placeOf(far)[1], "stroke-width": b === undefined ? 1.5 : 5 });
    }
    const labels = (b === undefined ? [[a]] : [[a, portA], [b, portB]]).map(([node, port]) => {
      const [x, y] = placeOf(node);
      return add(this.overlay, "span", { style: `left: ${x}%; top: ${y}%; translate: ${-x}% -50%` }, this.endName(node, port));
    });
    const picture = this.overlay.closest(".picture");
    picture.scrollLeft = labels[0].offsetLeft - picture.clientWidth / 2;
  }
}

new Finder(document.getElementById("searched"), JSON.parse(document.getElementById("directory").textContent));
