import { clsx } from "clsx";
import { ChevronDown } from "lucide-react";
import { type ComponentProps, cloneElement, type ReactElement, type ReactNode, useId } from "react";

// Below 16 px, a phone zooms in on the field and stays there.
const CONTROL =
  "max-sm:text-base min-w-0 rounded-md border border-line-strong bg-surface px-2.5 text-ink shadow-xs placeholder:text-muted disabled:opacity-50 aria-invalid:border-bad";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input className={clsx(CONTROL, "h-11 sm:h-8", className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea rows={3} className={clsx(CONTROL, "py-1.5", className)} {...props} />;
}

/** The browser's own select, which is the best one on a phone and needs no script. */
export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return (
    <span className={clsx("relative inline-grid", className)}>
      <select className={clsx(CONTROL, "h-11 sm:h-8 appearance-none truncate pr-7")} {...props} />
      <ChevronDown className="pointer-events-none absolute top-1/2 -translate-y-1/2 right-2 size-3.5 text-muted" />
    </span>
  );
}

/** With children it is labelled by them; without, give it an `aria-label`. */
export function Checkbox({ children, ...props }: ComponentProps<"input">): ReactNode {
  return (
    // The padding is for a thumb, and the margin takes it out of the layout.
    <label
      className={clsx("flex items-start gap-2", children ? "max-sm:-my-1.5 max-sm:py-3" : "max-sm:-m-3 max-sm:p-3")}
    >
      <input type="checkbox" className="mt-0.5 size-4 shrink-0 accent-accent" {...props} />
      {children && <span>{children}</span>}
    </label>
  );
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  /** One Input, Textarea or Select. */
  children: ReactElement<ComponentProps<"input">>;
}

export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  const id = useId();
  const below = error ?? hint;
  return (
    <div className="grid gap-1.5">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {cloneElement(children, {
        id,
        "aria-invalid": error ? true : undefined,
        "aria-describedby": below ? `${id}-below` : undefined,
      })}
      {below && (
        <p id={`${id}-below`} className={clsx("text-xs", error ? "text-bad" : "text-muted")}>
          {below}
        </p>
      )}
    </div>
  );
}
