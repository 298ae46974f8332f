"use client";

import { clsx } from "clsx";
import { Menu, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DataProvider } from "../data/data-provider";
import { StaleNotice } from "../data/stale-notice";
import { Button } from "../ui/button";
import { GuardBanner } from "./guard-banner";
import { type Installation, InstallationContext } from "./installation";
import { IfPermitted, LiveViewer } from "./live-viewer";
import { Logo } from "./logo";
import { SandboxBanner } from "./sandbox-banner";
import { Search } from "./search";
import { Sidebar } from "./sidebar";
import type { Viewer } from "./viewer";

interface ShellProps {
  viewer: Viewer;
  installation: Installation;
  children: ReactNode;
}

export function Shell({ viewer, installation, children }: ShellProps): ReactNode {
  const [menuOpen, setMenuOpen] = useState(false);
  return (
    <DataProvider>
      <InstallationContext value={installation}>
        <LiveViewer first={viewer}>
          <header className="top-0 z-30 flex max-h-dvh flex-col bg-canvas max-lg:sticky max-lg:border-b lg:fixed lg:h-dvh lg:w-56 lg:border-r">
            <a href="#content" className="floating absolute -top-20 left-2 p-2 focus:top-2">
              Skip to content
            </a>
            <div className="flex shrink-0 flex-wrap items-center gap-x-2 gap-y-4 px-4 py-1.5 sm:py-2.5 lg:px-5 lg:pt-4 lg:pb-1">
              <Logo />
              <Search />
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
            <SandboxBanner />
            <GuardBanner />
            <div className="mx-auto max-w-7xl px-4 py-5 lg:px-8 lg:py-7">
              <IfPermitted>{children}</IfPermitted>
            </div>
            <StaleNotice />
          </main>
        </LiveViewer>
      </InstallationContext>
    </DataProvider>
  );
}
