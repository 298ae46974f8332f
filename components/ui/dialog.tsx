"use client";

import { clsx } from "clsx";
import { X } from "lucide-react";
import { Dialog as Primitive } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button, type ButtonProps } from "./button";
import { FormError } from "./form-error";

interface DialogProps {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  /** Only its buttons close it, because what it shows would be lost. */
  firm?: boolean;
  onClose(): void;
  children?: ReactNode;
}

/** Open while it is rendered, so that its state starts afresh each time: `{adding && <Dialog … />}`. */
export function Dialog({ title, description, wide, firm, onClose, children }: DialogProps): ReactNode {
  // With no Radix trigger, nothing else would give the focus back.
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-40 grid items-start justify-items-center overflow-y-auto bg-black/40 p-3 sm:py-[12vh]">
          <Primitive.Content
            className={clsx("floating relative grid w-full grid-cols-1 gap-4 p-5", wide ? "max-w-2xl" : "max-w-md")}
            onInteractOutside={(event) => firm && event.preventDefault()}
            onEscapeKeyDown={(event) => firm && event.preventDefault()}
            onCloseAutoFocus={() => opener?.focus()}
            {...(!description && { "aria-describedby": undefined })}
          >
            <div className="grid gap-1 pr-10 sm:pr-6">
              <Primitive.Title className="font-semibold text-base">{title}</Primitive.Title>
              {description && <Primitive.Description className="text-muted">{description}</Primitive.Description>}
            </div>
            {children}
            <Button
              variant="quiet"
              size="icon"
              aria-label="Dismiss"
              className="absolute top-2.5 right-2 sm:top-4 sm:right-3"
              onClick={onClose}
            >
              <X />
            </Button>
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

interface FormDialogProps extends DialogProps {
  submit: string;
  variant?: ButtonProps["variant"];
  disabled?: boolean;
  /** What `useAction` gives: its progress and its refusal are shown here. */
  action: { isPending: boolean; error: Error | null };
  /** Gets the form's named fields. */
  onSubmit(fields: Record<string, string>, form: FormData): void;
}

export function FormDialog({
  submit,
  variant = "primary",
  disabled,
  action,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  return (
    <Dialog firm={action.isPending} {...dialog}>
      <form
        className="grid grid-cols-1 gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          onSubmit(Object.fromEntries([...form].map(([name, value]) => [name, String(value)])), form);
        }}
      >
        {children}
        {action.error && <FormError error={action.error} />}
        <div className="flex flex-wrap justify-end gap-2">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={variant} busy={action.isPending} disabled={disabled}>
            {submit}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
