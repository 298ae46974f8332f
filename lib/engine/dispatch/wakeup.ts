/** Lets loops rest until there is work. A wake-up that comes while none rests is kept for the next rest. */
export class Wakeup {
  #pending = false;
  readonly #resting = new Set<() => void>();

  wake(): void {
    this.#pending = true;
    for (const resume of this.#resting) resume();
  }

  async wait(atMostMs: number): Promise<void> {
    if (!this.#pending) {
      await new Promise<void>((resolve) => {
        const resume = (): void => {
          clearTimeout(timer);
          this.#resting.delete(resume);
          resolve();
        };
        const timer = setTimeout(resume, atMostMs);
        this.#resting.add(resume);
      });
    }
    this.#pending = false;
  }
}
