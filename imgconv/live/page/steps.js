// The steps, as a form for each and as text. imgconv turns either into the other.

const LABELS = { "--normalize": "normalise", "--pool": "then pool", "--relu": "then relu" };
const MOST_OPEN = 3; // with more steps than this, the forms start folded

class StepCard {
  constructor(editor, form, open) {
    Object.assign(this, { editor, form: { ...form, options: { ...form.options } }, inputs: new Map() });
    const verb = editor.catalogue.verbs[form.verb];
    this.element = Object.assign(add(editor.list, "details", "step"), { open });
    const summary = add(this.element, "summary");
    this.title = add(summary, "b");
    for (const [sign, label, action] of [
      ["↑", "Move up", -1],
      ["↓", "Move down", 1],
      ["✕", "Remove", 0],
    ]) {
      addButton(summary, sign, (event) => (event.preventDefault(), editor.move(this, action)), label);
    }
    if (form.verb === "apply") this.addKernel();
    else if (verb.arguments) this.addArguments(add(this.element, "div", "fields"), verb.arguments.toLowerCase());
    const fields = add(this.element, "div", "fields");
    for (const field of verb.fields) this.addField(fields, field);
    this.others = add(this.element, "p", "remark");
    if (form.verb === "apply")
      addButton(this.element, "Download kernel", () => editor.saveKernel(editor.cards.indexOf(this)));
    this.confirm(form);
  }

  addArguments(parent, label) {
    this.argument = Object.assign(add(add(parent, "label", "wide", label), "input"), {
      value: this.form.arguments.join(" "),
      spellcheck: false,
    });
    this.argument.addEventListener("input", () => {
      const { value } = this.argument;
      Object.assign(this.form, {
        cells: null,
        arguments: ["scale", "standardize"].includes(this.form.verb) ? value.split(/\s+/).filter(Boolean) : [value],
      });
      this.editor.changed(this.argument);
    });
  }

  addKernel() {
    const row = add(this.element, "div", "fields kernel");
    this.addArguments(row, "kernel");
    const picker = Object.assign(add(row, "select"), { ariaLabel: "Named kernels" });
    picker.add(new Option("Choose…", ""));
    for (const [label, names] of Object.entries(this.editor.catalogue.kernels)) {
      Object.assign(add(picker, "optgroup"), { label }).append(...names.map((name) => new Option(name)));
    }
    picker.addEventListener("change", () => {
      // A named kernel has its own divisor and offset.
      for (const flag of ["--divisor", "--offset"]) this.set(flag, null);
      this.argument.value = picker.value;
      picker.value = "";
      this.argument.dispatchEvent(new Event("input"));
    });
    const typed = (cells, control) => {
      // What the named kernel brought along goes into the options, so that only the weight changes.
      for (const [flag, value] of Object.entries(this.own)) {
        const normalised = this.form.options["--normalize"] && ["--divisor", "--offset"].includes(flag);
        if (!this.form.options[flag] && !normalised) this.set(flag, value);
      }
      this.own = {};
      this.form.cells = cells;
      this.editor.changed(control);
    };
    this.grid = new CellGrid(this.element, "Weight", this.editor.catalogue.gridSide, typed, (text) =>
      this.editor.read(text, this.grid, ({ cells, own }) => {
        for (const flag of ["--divisor", "--offset"]) this.set(flag, null);
        this.own = own;
        this.grid.replace(cells);
      }),
    );
  }

  addField(parent, { flag, help, takesValue, words, onlyWords }) {
    const label = Object.assign(add(parent, "label", takesValue ? "" : "check", LABELS[flag] ?? flag.slice(2)), {
      title: help,
    });
    const input = Object.assign(add(label, onlyWords ? "select" : "input"), { name: flag });
    if (onlyWords) input.append(new Option("default", ""), ...words.map((word) => new Option(word)));
    else if (!takesValue) input.type = "checkbox";
    else if (words.length) {
      const list = Object.assign(add(label, "datalist"), { id: `words-${this.form.verb}${flag}` });
      list.append(...words.map((word) => new Option(word)));
      input.setAttribute("list", list.id);
    }
    this.inputs.set(flag, input);
    this.set(flag, this.form.options[flag]);
    input.addEventListener("input", () => {
      if (takesValue ? input.value.trim() : input.checked)
        this.form.options[flag] = takesValue ? [input.value.trim()] : true;
      else delete this.form.options[flag];
      if (flag === "--normalize" && input.checked) this.set("--divisor", null); // as in GIMP, it takes the divisor's place
      this.editor.changed(input);
    });
  }

  set(flag, value) {
    if (value) this.form.options[flag] = value;
    else delete this.form.options[flag];
    const input = this.inputs.get(flag);
    if (input?.type === "checkbox") input.checked = Boolean(value);
    else if (input) input.value = value?.[0] ?? "";
  }

  /** Show what imgconv made of the form. Nothing that the user is typing is touched. */
  confirm({ verb, arguments: words, options, grid }) {
    this.title.textContent = [verb, ...words.map((word) => word.replace(/^.*[/\\](?=[^\s/\\]*\.[a-z])/, ""))].join(" ");
    const others = Object.entries(options).filter(([flag]) => !this.inputs.has(flag));
    this.others.textContent = others
      .flatMap(([flag, values]) => (values === true ? flag : values.map((value) => `${flag} ${value}`)))
      .join(" ");
    if (!this.grid) return;
    if (this.form.cells) this.argument.value = words[0];
    else this.grid.show(grid?.cells);
    this.own = grid?.own ?? {};
    for (const flag of ["--divisor", "--offset"]) this.inputs.get(flag).placeholder = this.own[flag]?.[0] ?? "";
  }

  /** Return the control that a message is about. */
  culprit(message, edited) {
    const [, row, column] = message.match(/row (\d+), column (\d+)/) ?? [];
    if (row && this.form.cells) return this.grid.table.children[(row - 1) * this.form.cells[0].length + (column - 1)];
    const named = this.inputs.get(message.match(/(--[a-z]+):/)?.[1]);
    return named ?? (this.element.contains(edited) ? edited : (this.argument ?? this.element.lastChild));
  }
}

class StepsEditor {
  /** `edited()` is told of each change, `saveKernel(index)` of a wish to download, and `read` has pasted text read. */
  constructor(parent, catalogue, { edited, saveKernel, read }) {
    Object.assign(this, { catalogue, edited, saveKernel, read, cards: [] });
    this.list = add(parent, "div", "steps");
    const adder = Object.assign(add(parent, "select"), { ariaLabel: "Add a step" });
    adder.append(new Option("Add a step…", ""), ...Object.keys(catalogue.verbs).map((verb) => new Option(verb)));
    adder.addEventListener("change", () => {
      const { example } = catalogue.verbs[adder.value];
      this.cards.push(
        new StepCard(this, { verb: adder.value, arguments: example ? [example] : [], options: {} }, true),
      );
      adder.value = "";
      this.changed(this.cards.at(-1).element);
    });
    this.text = Object.assign(add(add(parent, "label", "as-text", "The steps as text"), "textarea"), {
      spellcheck: false,
      wrap: "off",
    });
    this.text.addEventListener("input", () => this.changed(this.text));
  }

  changed(control) {
    this.lastEdited = control;
    this.edited();
  }

  start(text) {
    this.text.value = text;
    this.lastEdited = this.text;
    this.starting = true;
  }

  /** The steps as they are now, to send. */
  get steps() {
    if (this.lastEdited === this.text) return this.text.value;
    return this.cards.map(({ form: { verb, arguments: words, options, cells } }) =>
      structuredClone({ verb, arguments: words, options, cells }),
    );
  }

  /** Move a card up or down by one; or remove it, for 0. The last one gives way to the identity. */
  move(card, way) {
    const index = this.cards.indexOf(card);
    if (way && !this.cards[index + way]) return;
    const focused = document.activeElement;
    this.cards.splice(index, 1);
    if (way) this.cards.splice(index + way, 0, card);
    if (!this.cards.length)
      this.cards.push(new StepCard(this, { verb: "apply", arguments: ["identity"], options: {} }, true));
    this.list.replaceChildren(...this.cards.map((each) => each.element));
    focused.focus();
    this.changed(this.list);
  }

  /** Take imgconv's reading of the steps as they are now. */
  confirm({ text, forms }) {
    if (this.lastEdited !== this.text || this.starting) this.text.value = text;
    this.text.rows = clamp(this.text.value.split("\n").length + 1, 2, 12);
    if (this.lastEdited !== this.text) forms.forEach((form, index) => this.cards[index]?.confirm(form));
    else if (text !== this.confirmed || this.starting) {
      this.list.replaceChildren();
      this.cards = forms.map((form) => new StepCard(this, form, forms.length <= MOST_OPEN));
    }
    [this.confirmed, this.starting] = [text, false];
  }

  /** Return the control that a refusal is about. */
  culprit({ message, step }) {
    const card = this.lastEdited === this.text ? null : this.cards[step];
    if (card) card.element.open = true;
    return card?.culprit(message, this.lastEdited) ?? this.lastEdited;
  }
}
