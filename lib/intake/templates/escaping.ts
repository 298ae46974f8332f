import { decodeHTML } from "entities";
import {
  CaptureTag,
  type Context,
  Drop,
  type Emitter,
  filters,
  type Liquid,
  Tag,
  TypeGuards,
  toValue,
  toValueSync,
  Value,
} from "liquidjs";
import type { FilterHandler, FilterScope } from "./filters";

/** Text that is HTML already, because every value in it has been escaped. The output leaves it as it is. */
class Markup extends Drop {
  readonly #html: string;

  constructor(html: string) {
    super();
    this.#html = html;
  }

  get size(): number {
    return this.#html.length;
  }

  override valueOf(): string {
    return this.#html;
  }
}

const builtIn = (name: string): FilterHandler => filters[name] as FilterHandler;

/** The HTML for any value. This is what the output calls. */
export function toHtml(this: FilterScope, value: unknown): string {
  if (!(value instanceof Markup)) return builtIn("escape").call(this, value);
  this.context.memoryLimit.use(value.size);
  return value.valueOf();
}

/** These would turn harmless text inside escaped HTML into tags, so they only ever see the text. */
const DECODERS = ["url_decode", "base64_decode"];

const leavesOf = (value: unknown): unknown[] => [value].flat(Number.POSITIVE_INFINITY);
const mapLeaves = (value: unknown, change: (leaf: unknown) => unknown): unknown =>
  Array.isArray(value) ? value.map((item) => mapLeaves(item, change)) : change(value);

/**
 * Lets a filter work on what is escaped already, and keeps its result so. Without tags it works on the text, where
 * `truncate` cannot cut an entity. With tags it works on the HTML, and the data among its arguments is escaped first.
 */
function keepingMarkup(name: string, filter: FilterHandler): FilterHandler {
  return function (...given) {
    const leaves = leavesOf(given);
    if (!leaves.some((leaf) => leaf instanceof Markup)) return filter.apply(this, given);
    const isLiteral = (index: number): boolean => TypeGuards.isQuotedToken(this.token.args[index - 1]);
    const written = [
      ...leaves.filter((leaf) => leaf instanceof Markup),
      ...given.filter((_, index) => isLiteral(index)),
    ];
    const hasTags = written.some((value) => /[<"']/.test(String(value.valueOf())));
    // A filter such as `map` would take unescaped text out of an object.
    const holdsObjects = leaves.some((leaf) => typeof leaf === "object" && leaf !== null && !(leaf instanceof Markup));
    const onHtml = hasTags && !holdsObjects && !DECODERS.includes(name);

    const open = (leaf: unknown): unknown => {
      if (leaf instanceof Markup) return onHtml ? leaf.valueOf() : decodeHTML(leaf.valueOf());
      return onHtml && typeof leaf === "string" ? toHtml.call(this, leaf) : leaf;
    };
    const close = (leaf: unknown): unknown =>
      typeof leaf === "string" ? new Markup(onHtml ? leaf : toHtml.call(this, leaf)) : leaf;
    const [value, ...rest] = given.map((each, index) => (isLiteral(index) ? each : mapLeaves(each, open)));
    const result = toValueSync(filter.call(this, value, ...rest));
    return mapLeaves(result, close);
  };
}

class MarkupCapture extends CaptureTag {
  override *render(context: Context): Generator<unknown, void, string> {
    yield* super.render(context);
    const scope = context.bottom() as Record<string, unknown>;
    scope[this.variable] = new Markup(String(scope[this.variable]));
  }
}

/** Liquid's own `echo` unwraps its value before it escapes it. */
class MarkupEcho extends Tag {
  readonly #value = new Value(this.tokenizer.remaining().trim() || '""', this.liquid);

  *render(context: Context, emitter: Emitter): Generator<unknown, void, unknown> {
    const value = yield this.#value.value(context, false);
    emitter.write(this.#value.filters.at(-1)?.raw ? toValue(value) : toHtml.call({ context } as FilterScope, value));
  }
}

/** `{{ block.super }}` is what the layout's own block rendered, so it is HTML too. */
export function markSuperBlocks(context: Context): void {
  const read = context.readProperty.bind(context);
  context.readProperty = (owner, key) =>
    key === "super" && owner instanceof Drop ? new Markup(toValueSync(read(owner, key))) : read(owner, key);
}

/** Makes an engine that escapes its output do so exactly once for each value, however the value got there. */
export function escapeOnce(liquid: Liquid): void {
  for (const [name, filter] of Object.entries(liquid.filters)) {
    if (typeof filter === "function") liquid.registerFilter(name, keepingMarkup(name, filter));
  }
  function escaped(this: FilterScope, value: unknown): Markup {
    return new Markup(builtIn(value instanceof Markup ? "escape_once" : "escape").call(this, value));
  }
  liquid.registerFilter("escape", escaped);
  liquid.registerFilter("xml_escape", escaped);
  liquid.registerFilter("escape_once", function (value) {
    return new Markup(builtIn("escape_once").call(this, value));
  });
  liquid.registerFilter("newline_to_br", function (value) {
    return new Markup(builtIn("newline_to_br").call(this, toHtml.call(this, value)));
  });
  liquid.registerTag("echo", MarkupEcho);
  liquid.registerTag("capture", MarkupCapture);
}
