const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\:,[]{}');
const [SPACE, ZERO, NINE] = [0x20, 0x30, 0x39];
/** Where a file lies, in one email or a batch. Node writes a Buffer as `{type, data}`. */
const FILE_PATH = /^(\*\/)?attachments\/\*\/content(\/data)?$/;
const LONGEST_KEY = 16;

/** One list of bytes, read from just after its opening bracket. */
class ByteList {
  readonly #parts: Buffer[] = [];
  #number: number | undefined;
  #needsComma = false;
  #isValid = true;
  size = 0;

  /** The last text has the closing bracket. */
  write(text: Uint8Array): void {
    const bytes = Buffer.allocUnsafe((text.length >> 1) + 1);
    let count = 0;
    for (const sign of text) {
      if (sign >= ZERO && sign <= NINE) {
        this.#number = (this.#number ?? 0) * 10 + sign - ZERO;
        if (this.#needsComma || this.#number > 255) this.#isValid = false;
      } else if (sign <= SPACE) this.#needsComma = this.#number !== undefined;
      else if (this.#number !== undefined && (sign === COMMA || sign === CLOSE_LIST)) {
        bytes[count++] = this.#number;
        this.#number = undefined;
        this.#needsComma = false;
      } else if (sign !== CLOSE_LIST || this.size + count > 0) this.#isValid = false;
    }
    this.#parts.push(bytes.subarray(0, count));
    this.size += count;
  }

  /** What is no list of bytes becomes `false`, so that its email is refused and no other. */
  toJson(): Buffer {
    return Buffer.from(this.#isValid ? `"${Buffer.concat(this.#parts).toString("base64")}"` : "false", "latin1");
  }
}

/**
 * Rewrites JSON as it arrives, so that a file given as a list of numbers becomes base64. Parsed as it is, such a list
 * takes some twenty times the file's size in memory.
 */
export class FileLists {
  readonly #written: Uint8Array[] = [];
  /** The key being read in each open object, and `*` for each open list. */
  readonly #path: string[] = [];
  #string = "";
  #inString: "file" | "other" | undefined;
  #isEscaped = false;
  #list: ByteList | undefined;
  /** Of what has come, with each file at its own size. */
  size = 0;

  #isAtFile(): boolean {
    return FILE_PATH.test(this.#path.join("/"));
  }

  #readInString(sign: number): void {
    // Base64 has four characters for three bytes.
    if (this.#inString === "file") this.size -= 0.25;
    if (this.#isEscaped) this.#isEscaped = false;
    else if (sign === QUOTE) this.#inString = undefined;
    else if (sign === BACKSLASH) this.#isEscaped = true;
    else if (this.#string.length < LONGEST_KEY) this.#string += String.fromCharCode(sign);
  }

  /** Copies the text up to a file's list, and gives what follows its bracket. */
  #copy(text: Uint8Array): Uint8Array {
    let index = 0;
    for (; index < text.length && !this.#list; index++) {
      const sign = text[index] ?? 0;
      if (this.#inString) this.#readInString(sign);
      else if (sign === QUOTE) [this.#inString, this.#string] = [this.#isAtFile() ? "file" : "other", ""];
      else if (sign === COLON) this.#path.splice(-1, 1, this.#string);
      else if (sign === COMMA && this.#path.at(-1) !== "*") this.#path.splice(-1, 1, "");
      else if (sign === OPEN_OBJECT) this.#path.push("");
      else if (sign === CLOSE_OBJECT || sign === CLOSE_LIST) this.#path.pop();
      else if (sign === OPEN_LIST && this.#isAtFile()) this.#list = new ByteList();
      else if (sign === OPEN_LIST) this.#path.push("*");
    }
    // A copy, so that the text of a list which shares this chunk can be freed.
    this.#written.push(Buffer.from(text.subarray(0, this.#list ? index - 1 : index)));
    this.size += index;
    return text.subarray(index);
  }

  #readList(list: ByteList, text: Uint8Array): Uint8Array {
    const end = text.indexOf(CLOSE_LIST ?? 0) + 1;
    this.size -= list.size;
    list.write(text.subarray(0, end || text.length));
    this.size += list.size;
    if (end) {
      this.#written.push(list.toJson());
      this.#list = undefined;
    }
    return text.subarray(end || text.length);
  }

  write(chunk: Uint8Array): void {
    for (let rest = chunk; rest.length > 0; ) rest = this.#list ? this.#readList(this.#list, rest) : this.#copy(rest);
  }

  end(): Buffer {
    return Buffer.concat(this.#written);
  }
}
