import Link from "next/link";
import { type ComponentProps, Fragment, type ReactNode } from "react";

/** An address, a domain or a path that, if it must wrap, does so after an @, a dot or a slash. */
export function Breakable({ children }: { children: string }): ReactNode {
  return children.split(/(?<=[@./])/).map((part, index) => (
    <Fragment key={index}>
      {index > 0 && <wbr />}
      {part}
    </Fragment>
  ));
}

/** The link that opens a row. A list has many, so none is fetched ahead. */
export function RowLink({ children, ...props }: ComponentProps<typeof Link>): ReactNode {
  return (
    <Link
      prefetch={false}
      className="wrap-anywhere font-medium underline-offset-2 hover:underline max-sm:py-3.5"
      {...props}
    >
      {typeof children === "string" ? <Breakable>{children}</Breakable> : children}
    </Link>
  );
}

export function TextLink(props: ComponentProps<typeof Link>): ReactNode {
  return <Link prefetch={false} className="link" {...props} />;
}
