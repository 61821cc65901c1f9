// A grid of numbers to type or paste into. The cells stay text: imgconv reads them, and says what is wrong.

class CellGrid {
  /** `changed(cells, control)` is told of each edit, and `pasted(text)` of several numbers that were pasted. */
  constructor(parent, name, mostSide, changed, pasted) {
    Object.assign(this, { name, changed, pasted, cells: [] });
    this.element = add(parent, "div", "cell-grid");
    this.table = add(this.element, "div", "inputs");
    const sizes = add(this.element, "div", "sizes");
    this.sides = ["columns", "rows"].map((what) => {
      const input = Object.assign(add(add(sizes, "label", "", `${what} `), "input"), {
        type: "number",
        min: 1,
        max: mostSide,
      });
      input.addEventListener("input", () => input.value && input.validity.valid && this.resize());
      return input;
    });
    this.table.addEventListener("paste", (event) => this.paste(event));
    this.table.addEventListener("keydown", (event) => this.press(event));
  }

  show(cells) {
    this.element.hidden = !cells;
    if (!cells || JSON.stringify(cells) === JSON.stringify(this.cells)) return;
    this.cells = cells.map((row) => [...row]);
    [this.sides[0].value, this.sides[1].value] = [cells[0].length, cells.length];
    this.table.style.setProperty("--columns", cells[0].length);
    this.table.replaceChildren();
    this.cells.forEach((row, y) =>
      row.forEach((value, x) => {
        const input = Object.assign(add(this.table, "input"), {
          value,
          ariaLabel: `${this.name} row ${y + 1} column ${x + 1}`,
          autocomplete: "off",
        });
        input.classList.toggle("zero", value === "0");
        input.addEventListener("focus", () => input.select());
        input.addEventListener("input", () => {
          row[x] = input.value;
          input.classList.toggle("zero", input.value === "0");
          this.changed(this.cells, input);
        });
      }),
    );
  }

  replace(cells) {
    this.show(cells);
    this.changed(this.cells, this.table);
  }

  /** Grow or shrink around the middle, where a kernel has its anchor. */
  resize() {
    const [columns, rows] = this.sides.map((input) => input.valueAsNumber);
    const shift = (now, before) => ((now - 1) >> 1) - ((before - 1) >> 1);
    const [down, right] = [shift(rows, this.cells.length), shift(columns, this.cells[0].length)];
    this.replace(range(0, rows).map((y) => range(0, columns).map((x) => this.cells[y - down]?.[x - right] ?? "0")));
  }

  paste(event) {
    const text = event.clipboardData.getData("text");
    if (!/[\s;[]|,.*,/.test(text.trim())) return;
    event.preventDefault();
    this.pasted(text);
  }

  press(event) {
    const hop = { ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key];
    if (!hop) return;
    event.preventDefault();
    const inputs = [...this.table.children];
    inputs[inputs.indexOf(event.target) + hop * this.cells[0].length]?.focus();
  }
}
