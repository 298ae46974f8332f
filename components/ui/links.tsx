import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";

/** The link that opens a row. A list has many, so none is fetched ahead. */
export function RowLink(props: ComponentProps<typeof Link>): ReactNode {
  return <Link prefetch={false} className="wrap-anywhere font-medium underline-offset-2 hover:underline" {...props} />;
}

export function TextLink(props: ComponentProps<typeof Link>): ReactNode {
  return <Link prefetch={false} className="link" {...props} />;
}
