import type { ReactNode } from "react";
import { Button } from "./button";
import { CopyButton } from "./copy-button";
import { Dialog } from "./dialog";
import { Raw } from "./page";

export interface Secret {
  title: string;
  description: string;
  value: string;
}

/** Shows a key or a link that is stored only as a hash. */
export function SecretDialog({ value, onClose, ...heading }: Secret & { onClose(): void }): ReactNode {
  return (
    <Dialog firm {...heading} onClose={onClose}>
      <Raw>{value}</Raw>
      <div className="flex items-center justify-between">
        <CopyButton text={value} label="Copy" />
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
