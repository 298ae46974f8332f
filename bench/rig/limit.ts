/** A bucket that refills evenly and holds `burst`, or with no `burst` a count for each whole second. */
export interface Limit {
  perSecond: number;
  burst?: number;
}

/** What a provider has left of its limit. */
export class Bucket {
  #tokens = 0;
  #at = 0;

  admits({ perSecond, burst }: Limit, at: number): boolean {
    if (burst) this.#tokens = Math.min(burst, this.#tokens + ((at - this.#at) * perSecond) / 1000);
    else if (Math.floor(at / 1000) > Math.floor(this.#at / 1000)) this.#tokens = perSecond;
    this.#at = at;
    if (this.#tokens < 1) return false;
    this.#tokens--;
    return true;
  }
}
