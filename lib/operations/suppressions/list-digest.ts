import { createHash } from "node:crypto";

/** A digest of a list's addresses, whatever their order and repeats. Each costs eight bytes, as there may be millions. */
export class ListDigest {
  #hashes = new Float64Array(1024);
  #count = 0;

  add(address: string): void {
    if (this.#count === this.#hashes.length) {
      const larger = new Float64Array(this.#count * 2);
      larger.set(this.#hashes);
      this.#hashes = larger;
    }
    this.#hashes[this.#count++] = createHash("sha256").update(address).digest().readUIntBE(0, 6);
  }

  digest(): string {
    const sorted = this.#hashes.subarray(0, this.#count).sort();
    const distinct = sorted.filter((hash, place) => hash !== sorted[place - 1]);
    return createHash("sha256").update(distinct).digest("base64");
  }
}
