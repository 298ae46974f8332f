import type { TokenStore } from "../provider";

/** A refresh token from the settings, and those that a server has put in its place. */
export class RefreshToken {
  readonly #origin: string;
  readonly #store: TokenStore | undefined;
  #newest: string;
  /** The store failed to take `#newest`, and so holds an older one. */
  #unsaved = false;

  constructor(origin: string, store: TokenStore | undefined) {
    this.#origin = origin;
    this.#newest = origin;
    this.#store = store;
  }

  get secrets(): string[] {
    return [this.#origin, this.#newest];
  }

  /** What to try, each after the last was refused. Another process may have spent the first a moment ago. */
  async *candidates(): AsyncGenerator<string> {
    const first = this.#unsaved ? this.#newest : await this.#read();
    yield first;
    const second = await this.#read();
    if (second !== first) yield second;
  }

  async replace(token: string): Promise<void> {
    this.#newest = token;
    this.#unsaved = true;
    // Mail must not wait for the ledger here. The next exchange, within the hour, writes its own.
    await this.#store?.write(this.#origin, token).then(
      () => {
        this.#unsaved = false;
      },
      () => undefined,
    );
  }

  async #read(): Promise<string> {
    this.#newest = (await this.#store?.read(this.#origin).catch(() => undefined)) ?? this.#newest;
    return this.#newest;
  }
}
