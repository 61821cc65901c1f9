// A pad to draw on with a mouse, a pen or a finger, and the network's two best guesses beside it.

const PAD_SIDE = 224;
const PEN = 15;
const ERASER = 34;

class Pad {
  /** `drawn()` is told of each change. */
  constructor(parent, drawn) {
    this.element = add(parent, "div", "pad");
    this.canvas = Object.assign(add(this.element, "canvas"), {
      width: PAD_SIDE,
      height: PAD_SIDE,
      ariaLabel: "Draw a digit here",
    });
    this.context = this.canvas.getContext("2d", { willReadFrequently: true });
    this.guesses = Object.assign(add(this.element, "div", "guesses"), { role: "status" });
    const tools = add(this.element, "div", "buttons");
    this.tools = [false, true].map((erases) => addButton(tools, erases ? "Eraser" : "Pen", () => this.choose(erases)));
    addButton(tools, "Clear", () => (this.clear(), drawn()));
    addButton(
      tools,
      "Save",
      () => download("drawing.pgm", new Blob([this.bytes])),
      "Save the drawing, which the command reads",
    );
    this.choose(false);
    this.clear();

    const lasts = new Map();
    const follow = (event) => {
      if (!lasts.has(event.pointerId)) return;
      const moves = event.getCoalescedEvents?.() ?? [];
      for (const move of moves.length ? moves : [event]) {
        // The far end of a pen erases.
        this.line(lasts.get(event.pointerId), this.pointOf(move), this.erases || Boolean(event.buttons & 32));
        lasts.set(event.pointerId, this.pointOf(move));
      }
      drawn();
    };
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      lasts.set(event.pointerId, this.pointOf(event));
      follow(event);
    });
    this.canvas.addEventListener("pointermove", follow);
    for (const type of ["pointerup", "pointercancel"])
      this.canvas.addEventListener(type, (event) => lasts.delete(event.pointerId));
  }

  choose(erases) {
    this.erases = erases;
    this.tools.forEach((tool, index) => (tool.ariaPressed = Boolean(index) === erases));
  }

  clear() {
    this.context.fillRect(0, 0, PAD_SIDE, PAD_SIDE);
    this.blank = true;
  }

  pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return [((event.clientX - box.left) / box.width) * PAD_SIDE, ((event.clientY - box.top) / box.height) * PAD_SIDE];
  }

  line(from, to, erases) {
    const { context } = this;
    Object.assign(context, {
      strokeStyle: erases ? "#000" : "#fff",
      lineWidth: erases ? ERASER : PEN,
      lineCap: "round",
    });
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(to[0] + 0.01, to[1]); // a line of no length would leave no dot
    context.stroke();
  }

  /** The drawing as a PGM file. Unlike PNG, that takes no time to make. */
  get bytes() {
    const header = new TextEncoder().encode(`P5 ${PAD_SIDE} ${PAD_SIDE} 255\n`);
    const { data } = this.context.getImageData(0, 0, PAD_SIDE, PAD_SIDE);
    const bytes = new Uint8Array(header.length + data.length / 4);
    bytes.set(header);
    for (let pixel = 0; pixel < data.length / 4; pixel++) bytes[header.length + pixel] = data[4 * pixel];
    this.blank = !bytes.subarray(header.length).some(Boolean);
    return bytes;
  }

  /** Show the two highest scores; or, without scores, what to do. */
  showGuesses(scores, layer) {
    this.guesses.replaceChildren();
    if (!scores) return void add(this.guesses, "p", "remark", "Draw a digit.");
    range(0, scores.length)
      .sort((a, b) => scores[b] - scores[a])
      .slice(0, 2)
      .forEach((index, rank) => {
        const guess = add(this.guesses, "p", rank ? "second" : "first");
        add(guess, "small", "", rank ? "second guess" : "first guess");
        add(guess, "b", layer.classes?.[index].length > 2 ? "long" : "", scoreName(layer, index));
        add(
          guess,
          "small",
          "",
          layer.kind === "chances" ? `${(100 * scores[index]).toFixed(1)}%` : brief(scores[index], 3),
        );
      });
  }
}
