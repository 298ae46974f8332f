import type { ReactNode } from "react";
import { DataProvider } from "@/components/data/data-provider";
import { Logo } from "@/components/shell/logo";

export default function EntryLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="mx-auto grid min-h-dvh max-w-sm grid-cols-1 content-center gap-6 px-4 pt-8 pb-[18vh]">
      <div className="justify-self-center">
        <Logo />
      </div>
      <DataProvider>
        <div className="grid grid-cols-1 gap-5 rounded-xl border bg-surface p-6 shadow-xs">{children}</div>
      </DataProvider>
    </main>
  );
}
