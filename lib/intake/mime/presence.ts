import { Problem } from "@/lib/base/errors";

/** Whether a mail's client still waits for the reply. One that has left will send it again, so it must not be stored. */
export type IsPresent = () => Promise<boolean>;

export class ClientLeft extends Problem {
  constructor() {
    super("wrong_state", "The client left before its mail was stored.");
  }
}
