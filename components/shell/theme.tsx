"use client";

import { ThemeProvider } from "next-themes";
import type { ReactNode } from "react";

export function Theme({ nonce, children }: { nonce: string | undefined; children: ReactNode }): ReactNode {
  return (
    <ThemeProvider attribute="class" nonce={nonce}>
      {children}
    </ThemeProvider>
  );
}
