import { setImmediate as breathe } from "node:timers/promises";
import { Problem } from "@/lib/base/errors";
import { type Cells, OPENING_BYTES, OPENING_ROWS, type Table } from "./read-layout";

const MOST_FIELDS = 100;
const BATCH = 500;

/** Without `fields`, the line is not JSON. */
interface Item {
  line: number;
  fields?: Record<string, unknown>;
}

const decoder = new TextDecoder();

const fieldsOf = (value: unknown): Record<string, unknown> =>
  typeof value === "string" ? { address: value } : Object(value);

const hasAddress = (value: unknown): boolean =>
  Object.values(fieldsOf(value)).some((field) => typeof field === "string" && field.includes("@"));

/** A provider's API answers with the list itself, or with an object that holds it. */
const listsIn = (value: unknown): unknown[][] =>
  Array.isArray(value) ? [value] : Object.values(value ?? {}).filter(Array.isArray);

function parseDocument(bytes: Buffer): unknown {
  try {
    return JSON.parse(decoder.decode(bytes));
  } catch (error) {
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new Problem(
      "invalid_field",
      `The file starts like JSON but is not valid JSON${position ? ` (${position})` : ""}. Nothing was imported.`,
    );
  }
}

/** An entry's place in the list is its "line". An object may also be one entry, as JSON Lines of one line is. */
function itemsOfDocument(bytes: Buffer): Item[] {
  const document = parseDocument(bytes);
  const lists = listsIn(document);
  const isEntry = !Array.isArray(document) && hasAddress(document) && !lists.some((list) => list.some(hasAddress));
  if (!isEntry && lists.length === 0) throw new Problem("invalid_field", "The JSON holds no list of entries.");
  return (isEntry ? [document] : lists.flat()).map((value, index) => ({ line: index + 1, fields: fieldsOf(value) }));
}

/** A line is one entry, or one page of a provider's answers. */
function itemsOfLine(text: string, line: number): Item[] {
  try {
    const value: unknown = JSON.parse(text.replace(/,$/, ""));
    const lists = hasAddress(value) ? [] : listsIn(value);
    return (lists.length > 0 ? lists.flat() : [value]).map((entry) => ({ line, fields: fieldsOf(entry) }));
  } catch {
    return [{ line }];
  }
}

function* itemsOfLines(bytes: Buffer): Generator<Item> {
  const lineBreak = bytes.includes("\n") ? "\n" : "\r";
  for (let [start, line] = [0, 1]; start < bytes.length; line++) {
    const found = bytes.indexOf(lineBreak, start);
    const end = found < 0 ? bytes.length : found;
    const text = decoder.decode(bytes.subarray(start, end)).trim();
    if (text) yield* itemsOfLine(text, line);
    start = end + 1;
  }
}

/** The engine shares this event loop, and gets turns between batches. */
async function* inBatches(items: Iterable<Item>): AsyncGenerator<Item[]> {
  const batch: Item[] = [];
  for (const item of items) {
    if (batch.push(item) < BATCH) continue;
    yield batch.splice(0);
    await breathe();
  }
  yield batch;
}

/** In one document, a line that is followed by an object ends with a bracket, a colon or a comma. */
const JSON_LINES = /^\{.*[^\s[:,][ \t]*[\r\n]\s*\{/;
/** JSON below a comment or a code fence is still no CSV. */
const PREAMBLE = /^(\s*(#|\/\/|```).*)*\s*/;

/** Reads JSON, or JSON Lines, as a table with a column for each field. Undefined if the file is neither. */
export async function readJson(bytes: Buffer): Promise<{ table: Table; header: Cells } | undefined> {
  const start = decoder.decode(bytes.subarray(0, OPENING_BYTES)).replace(PREAMBLE, "");
  if (!/^(\{\s*["}]|\[\s*["{\]])/.test(start)) return undefined;
  const listed = JSON_LINES.test(start) ? undefined : itemsOfDocument(bytes);
  const batches = (): AsyncGenerator<Item[]> => inBatches(listed ?? itemsOfLines(bytes));

  const found = new Set<string>();
  const opening: Item[] = [];
  for await (const items of batches()) {
    opening.push(...items.slice(0, OPENING_ROWS - opening.length));
    for (const { fields } of items) for (const name in fields) if (found.size < MOST_FIELDS) found.add(name);
  }
  const names = [...found];
  const cellOf = (value: unknown): string =>
    value === undefined || typeof value === "object" ? "" : `${value}`.trim();
  const cellsOf = ({ line, fields }: Item): Cells =>
    fields
      ? { line, cells: names.map((name) => cellOf(fields[name])) }
      : { line, cells: [], fault: "This line is not valid JSON." };
  async function* rows(): AsyncGenerator<Cells[]> {
    for await (const items of batches()) yield items.map(cellsOf);
  }
  return { table: { opening: opening.map(cellsOf), rows }, header: { line: 0, cells: names } };
}
