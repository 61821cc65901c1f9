// The live page: controls beside the explorer. Each edit asks imgconv anew, and the last good picture stays meanwhile.

const LARGE_SIDE = 64; // a result larger than this opens beside its input, and not among the layers
const HEARTBEAT = 3000;

class Live {
  constructor(catalogue) {
    this.catalogue = catalogue;
    this.element = add(document.body, "div", "live");
    this.addCommandBar();
    const controls = add(this.element, "div", "controls");
    this.addInput(add(controls, "div", "group"));
    const group = add(controls, "div", "group");
    add(group, "h2", "", "Steps");
    const read = (...given) => this.readPasted(...given);
    this.editor = new StepsEditor(group, catalogue, {
      edited: () => this.update(),
      saveKernel: (step) => this.save("kernel", "kernel.txt", { step }),
      read,
    });
    this.explorer = new Explorer(this.element);
    this.layerList = new LayerList(this.explorer);
    this.message = Object.assign(document.createElement("p"), { className: "message", role: "alert" });
    this.gone = Object.assign(
      add(document.body, "p", "gone", "The server has gone, so nothing here can change. Run imgconv live again."),
      { role: "alert", hidden: true },
    );
    this.addChooser();
    this.takeFiles();

    // Answers come in the order of their questions, so a slow one never replaces a newer one.
    this.update = oneAtATime(async () => {
      this.element.ariaBusy = true;
      await this.refresh().catch((error) => this.failed(error));
      this.element.ariaBusy = false;
    });
    // Pointing and panning ask the server too, and nothing waits for their answers.
    addEventListener("unhandledrejection", (event) => {
      if (!(event.reason instanceof ServerGone || event.reason instanceof Refusal)) return;
      event.preventDefault();
      this.failed(event.reason);
    });
    setInterval(() => ask("alive", {}).then(() => (this.gone.hidden = true)), HEARTBEAT);
    if (catalogue.first) this.start(catalogue.first);
  }

  addCommandBar() {
    const bar = add(this.element, "div", "command");
    this.command = Object.assign(add(bar, "code"), { id: "command" });
    const buttons = add(bar, "div", "buttons");
    const copy = addButton(buttons, "Copy", async () => {
      getSelection().selectAllChildren(this.command);
      await navigator.clipboard.writeText(this.command.textContent);
      copy.textContent = "Copied";
      setTimeout(() => (copy.textContent = "Copy"), 1500);
    });
    addButton(buttons, "Download result", () => this.save("result", this.answer.resultName));
    addButton(buttons, "Download steps", () => download("chain.steps", new Blob([`${this.answer.text}\n`])));
    this.downloads = buttons;
  }

  addInput(group) {
    const row = add(group, "div", "buttons");
    add(row, "h2", "", "Input");
    this.file = Object.assign(add(row, "input"), { type: "file", hidden: true });
    this.file.addEventListener("change", () => {
      this.load(this.file.files[0]);
      this.file.value = "";
    });
    this.inputRow = addButton(
      row,
      "Choose…",
      () => this.file.click(),
      "Choose a picture, or drop or paste one",
    ).parentElement;
    addButton(row, "Samples", () => (this.chooser.hidden = false));
    this.pad = new Pad(group, () => this.use({ drawn: true }));
    this.pad.element.hidden = true;
    this.matrix = new CellGrid(
      group,
      "Pixel",
      this.catalogue.matrixSide,
      (cells, control) => this.use({ cells, control }),
      (text) => this.readPasted(text, this.matrix, ({ cells }) => this.matrix.replace(cells)),
    );
    this.matrix.show(null);
  }

  addChooser() {
    this.chooser = Object.assign(add(document.body, "div", "chooser"), { hidden: Boolean(this.catalogue.first) });
    add(this.chooser, "h1", "", "imgconv live");
    const row = add(this.chooser, "div", "starts");
    for (const start of this.catalogue.starts) {
      const button = addButton(row, "", () => this.start(start));
      Object.assign(add(button, "img"), { src: start.thumbnail, alt: "" });
      add(button, "b", "", start.title);
      add(button, "span", "", start.summary);
    }
    add(this.chooser, "p", "remark", "Or drop a picture of your own here.");
    addEventListener("keydown", (event) => event.key === "Escape" && this.answer && (this.chooser.hidden = true));
  }

  takeFiles() {
    addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    for (const [type, holder] of [
      ["drop", "dataTransfer"],
      ["paste", "clipboardData"],
    ]) {
      addEventListener(type, (event) => {
        // A spreadsheet copies its cells as text and as a picture. In a field, the text is meant.
        const isForField = event.target.matches?.("input, textarea") && event[holder].types.includes("text/plain");
        if (!event[holder].files.length || (type === "paste" && isForField)) return;
        event.preventDefault();
        this.load(event[holder].files[0]);
      });
    }
  }

  start({ steps, picture }) {
    this.chooser.hidden = true;
    this.editor.start(steps);
    this.pad.clear();
    this.use(picture ? { known: picture, fresh: true } : { drawn: true, fresh: true });
  }

  load(file) {
    if (!file) return;
    if (!this.answer) this.editor.start("apply identity");
    this.chooser.hidden = true;
    this.use({ file, fresh: true });
  }

  /** Take a new input: a `known` picture, a `file`, the `cells` of a matrix, or what is `drawn`. */
  use(input) {
    this.waiting = { ...input, fresh: input.fresh || this.waiting?.fresh };
    this.update();
  }

  async send({ known, file, cells, drawn }) {
    if (drawn) return { drawn }; // a drawing travels with the steps, which spares each stroke a round trip
    if (cells) return askForJson("matrix", { cells });
    if (file?.size > this.catalogue.uploadBytes) {
      throw new Refusal({
        error: `${file.name}: it is past the page's limit of ${this.catalogue.uploadBytes / 2 ** 20} MB. Name it on the command line.`,
      });
    }
    return known ?? askForJson(`upload?${new URLSearchParams({ name: file.name })}`, file);
  }

  async refresh() {
    const input = this.waiting;
    this.waiting = null;
    if (input) {
      try {
        this.picture = await this.send(input);
      } catch (error) {
        throw Object.assign(error, { control: input.control ?? this.inputRow });
      }
      if (!input.cells) this.matrix.show(this.picture.cells);
      this.fresh ||= input.fresh;
    }
    const { picture, editor } = this;
    const { steps } = editor;
    const answer = await askForJson(
      "chain",
      picture.drawn ? { drawing: toBase64(this.pad.bytes), steps } : { picture: picture.number, steps },
    );
    // The forms follow only an answer to what they hold now.
    if (JSON.stringify(steps) === JSON.stringify(editor.steps)) editor.confirm(answer);
    this.answer = answer;
    this.complain(null);
    this.command.textContent = answer.command;
    await (answer.description.network ? this.drawNetwork(answer) : this.draw(answer));
    this.element.dispatchEvent(new Event("shown", { bubbles: true }));
  }

  async drawNetwork({ picture, text, description }) {
    const { scores } = description.network;
    this.pad.element.hidden = !this.picture.drawn;
    this.fresh = false;
    await this.layerList.show(description, `${picture} ${text}`, (index) =>
      askForJson("layer", { picture, text, index }),
    );
    const guessed = scores && this.picture.drawn && !this.pad.blank;
    this.pad.showGuesses(guessed && (await withRows(scores)).rows[0], scores);
  }

  async draw(answer) {
    const source = new ServedSource(answer, this.explorer.source);
    this.layerList.reveal(false);
    const last = source.layers.at(-1);
    const isNetwork = last.kind !== "picture";
    this.pad.element.hidden = !(isNetwork || this.picture.drawn);
    const enlarged = this.fresh && last.tiles.length === 1 && Math.max(last.width, last.height) > LARGE_SIDE;
    if (this.fresh) {
      this.explorer.removeViewer();
      this.explorer.place = null;
    }
    this.fresh = false;
    const guessed = isNetwork && !(this.picture.drawn && this.pad.blank);
    const [scores] = await Promise.all([
      guessed && source.cells(`values-${source.layers.length - 1}`, [0], range(0, last.width)),
      this.explorer.show(source, enlarged),
    ]);
    this.pad.showGuesses(scores, last);
  }

  /** Have imgconv read what was pasted into a grid, as it reads a file. */
  async readPasted(text, grid, take) {
    try {
      take(await askForJson(grid === this.matrix ? "pasted-matrix" : "pasted-kernel", { text }));
      grid.table.firstChild.focus();
    } catch (error) {
      this.failed(Object.assign(error, { control: grid.table }));
    }
  }

  async save(route, name, details = {}) {
    this.downloads.ariaBusy = true;
    try {
      download(
        name,
        await (await ask(route, { picture: this.answer.picture, text: this.answer.text, ...details })).blob(),
      );
    } catch (error) {
      this.failed(Object.assign(error, { control: this.inputRow }));
    }
    this.downloads.ariaBusy = false;
  }

  failed(error) {
    if (error instanceof ServerGone) this.gone.hidden = false;
    else if (error instanceof Refusal) this.complain(error.message, error.control ?? this.editor.culprit(error));
    else throw error;
  }

  /** Put a message beside a control, or take it away. */
  complain(text, control) {
    this.element.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
    this.message.remove();
    if (!text) return;
    control.ariaInvalid = true;
    this.message.textContent = text;
    (control.closest(".inputs, .fields, .as-text") ?? control).after(this.message);
    this.message.scrollIntoView({ block: "nearest" });
  }
}

new Live(JSON.parse(document.getElementById("data").textContent));
