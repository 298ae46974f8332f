"use client";

import { Ellipsis } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { type ReactNode, useRef } from "react";
import { Button } from "./button";

export interface MenuItem {
  label: string;
  onSelect(): void;
}

/** Nothing is shown if there are no items. `trigger` replaces the usual three dots. */
export function Menu({ label, items, trigger }: { label: string; items: MenuItem[]; trigger?: ReactNode }): ReactNode {
  // An item acts once the menu has closed, so that a dialog which it opens returns the focus to the trigger.
  const chosen = useRef<MenuItem>(undefined);
  const act = (): void => {
    const item = chosen.current;
    chosen.current = undefined;
    if (item) queueMicrotask(item.onSelect);
  };
  if (items.length === 0) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild aria-label={label}>
        {trigger ?? (
          <Button variant="quiet" size="icon">
            <Ellipsis />
          </Button>
        )}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="floating min-w-44 p-1"
          onCloseAutoFocus={act}
        >
          {items.map((item) => (
            <DropdownMenu.Item
              key={item.label}
              onSelect={() => {
                chosen.current = item;
              }}
              className="cursor-pointer rounded px-2 py-3 sm:py-1.5 outline-none data-highlighted:bg-sunken"
            >
              {item.label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
