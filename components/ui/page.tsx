import { clsx } from "clsx";
import { Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Heading {
  title: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
}

/** A page's heading, and its sections spaced evenly below. */
export function Page({ title, description, actions, children }: Heading & { children: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-5">
      <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
        <div className="min-w-0">
          <h1 className="wrap-anywhere flex flex-wrap items-center gap-x-2.5 font-semibold text-xl tracking-tight">
            {title}
          </h1>
          {description && <p className="mt-0.5 max-w-3xl text-muted">{description}</p>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

interface CardProps extends Partial<Heading> {
  /** For a table or a list that runs to the edges. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, className, children }: CardProps): ReactNode {
  return (
    <section
      aria-label={typeof title === "string" ? title : undefined}
      className={clsx("min-w-0 overflow-hidden rounded-lg border bg-surface", className)}
    >
      {title && (
        <div
          className={clsx(
            "flex flex-wrap items-start justify-between gap-x-4 gap-y-2 px-4 pt-3.5",
            flush && "border-b pb-3",
          )}
        >
          <div className="min-w-0 flex-1 basis-40">
            <h2 className="flex flex-wrap items-center gap-2 font-semibold">{title}</h2>
            {description && <p className="text-muted text-xs leading-5">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
        </div>
      )}
      {flush ? children : <div className={clsx("grid grid-cols-1 gap-3 p-4", title && "pt-3")}>{children}</div>}
    </section>
  );
}

export function Empty({
  icon: Icon = Inbox,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="grid justify-items-center gap-1 px-4 py-12 text-center">
      <span className="mb-2 grid size-9 place-items-center rounded-full bg-sunken text-muted">
        <Icon className="size-4" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <div className="max-w-md text-muted">{children}</div>}
    </div>
  );
}

/** Names and values. A value that is null or undefined is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid gap-2">
      {Object.entries(facts)
        .filter(([, value]) => value !== null && value !== undefined)
        .map(([name, value]) => (
          <div key={name} className="grid grid-cols-[7.5rem_1fr] items-baseline gap-3">
            <dt className="text-muted">{name}</dt>
            <dd className="wrap-anywhere min-w-0">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** Text exactly as it came, such as a provider's reply. */
export function Raw({ children }: { children: string }): ReactNode {
  return (
    <pre className="wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken p-3 font-mono text-xs leading-5">
      {children}
    </pre>
  );
}
