"use client";

import { clsx } from "clsx";
import { Menu, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DataProvider } from "../data/data-provider";
import { Button } from "../ui/button";
import { Logo } from "./logo";
import { Sidebar } from "./sidebar";
import { type Viewer, ViewerContext } from "./viewer";

export function Shell({ viewer, children }: { viewer: Viewer; children: ReactNode }): ReactNode {
  const [menuOpen, setMenuOpen] = useState(false);
  return (
    <ViewerContext value={viewer}>
      <DataProvider>
        <header className="top-0 z-30 flex max-h-dvh flex-col bg-canvas max-lg:sticky max-lg:border-b lg:fixed lg:h-dvh lg:w-56 lg:border-r">
          <a href="#content" className="floating absolute -top-20 left-2 p-2 focus:top-2">
            Skip to content
          </a>
          <div className="flex h-13 shrink-0 items-center justify-between px-4 lg:px-5">
            <Logo />
            <Button
              variant="quiet"
              size="icon"
              className="lg:hidden"
              aria-label="Menu"
              aria-expanded={menuOpen}
              onClick={() => setMenuOpen(!menuOpen)}
            >
              {menuOpen ? <X /> : <Menu />}
            </Button>
          </div>
          <div className={clsx("flex min-h-0 flex-1 flex-col", !menuOpen && "max-lg:hidden")}>
            <Sidebar onNavigate={() => setMenuOpen(false)} />
          </div>
        </header>
        <main id="content" className="lg:pl-56">
          <div className="mx-auto max-w-7xl px-4 py-5 lg:px-8 lg:py-7">{children}</div>
        </main>
      </DataProvider>
    </ViewerContext>
  );
}
