"use client";

import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { Button } from "./button";

async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast.success("Copied.");
  } catch {
    toast.error("The browser allows no copying here. Select the text instead.");
  }
}

export function CopyButton({ text, label, iconOnly }: { text: string; label: string; iconOnly?: boolean }): ReactNode {
  return (
    <Button
      variant={iconOnly ? "quiet" : "plain"}
      size={iconOnly ? "icon" : "small"}
      aria-label={label}
      onClick={() => copy(text)}
    >
      <Copy />
      {!iconOnly && label}
    </Button>
  );
}
