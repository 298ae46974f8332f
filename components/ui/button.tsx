import { clsx } from "clsx";
import { LoaderCircle } from "lucide-react";
import { Slot } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";

const VARIANTS = {
  primary: "bg-ink text-surface hover:bg-ink/85",
  plain: "border border-line-strong bg-surface shadow-xs hover:bg-sunken",
  quiet: "text-muted hover:bg-sunken hover:text-ink",
  danger: "bg-bad text-surface hover:bg-bad/90",
};

// On a phone each is 44 px, which a thumb can hit.
const SIZES = { normal: "h-11 px-3 sm:h-8", small: "h-11 px-2.5 text-xs sm:h-7 sm:px-2", icon: "size-11 sm:size-7" };

export interface ButtonProps extends ComponentProps<"button"> {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  busy?: boolean;
  /** Gives a button's look to the child, such as a link. */
  asChild?: boolean;
}

export function Button({
  variant = "plain",
  size = "normal",
  busy,
  asChild,
  className,
  children,
  ...props
}: ButtonProps): ReactNode {
  const look = clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium",
    "disabled:pointer-events-none disabled:opacity-50 [&_svg]:size-3.5 [&_svg]:shrink-0",
    VARIANTS[variant],
    SIZES[size],
    className,
  );
  if (asChild)
    return (
      <Slot.Root className={look} {...props}>
        {children}
      </Slot.Root>
    );
  return (
    <button
      type="button"
      className={look}
      {...props}
      disabled={busy || props.disabled}
      // The second click of a double click would land on whatever the first has turned the button into.
      onClick={(event) => (event.detail > 1 ? event.preventDefault() : props.onClick?.(event))}
    >
      {busy && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
    </button>
  );
}
