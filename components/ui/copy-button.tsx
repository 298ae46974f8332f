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

interface CopyButtonProps {
  text: string;
  label: string;
  iconOnly?: boolean;
  /** Copying is the thing to do next. */
  primary?: boolean;
}

export function CopyButton({ text, label, iconOnly, primary }: CopyButtonProps): ReactNode {
  return (
    <Button
      {...(iconOnly ? { variant: "quiet", size: "icon" } : primary ? { variant: "primary" } : { size: "small" })}
      aria-label={label}
      onClick={() => copy(text)}
    >
      <Copy />
      {!iconOnly && label}
    </Button>
  );
}
