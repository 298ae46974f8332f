"use client";

import { FlaskConical } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { MailBody } from "@/components/messages/mail-body";
import { useInstallation } from "@/components/shell/installation";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import type { MessageView } from "@/lib/ledger/messages/views";
import type { MailView } from "@/lib/operations/support/mail-view";

function WhyAnOutline({ stream, verificationId }: MessageView): ReactNode {
  return (
    <Notice>
      {verificationId || stream === "verification" ? (
        "Nobody can read verification mail, since its link or code would open the account."
      ) : (
        <>
          Only the outline of this stream's mail is shown. If it holds no sign-in link or code, set{" "}
          <code>streams.{stream}.readable: true</code> to read it here.
        </>
      )}
    </Notice>
  );
}

export function Preview({ message }: { message: MessageView }): ReactNode {
  const { id, template, provider, providerMessageId } = message;
  const preview = useApi<MailView>(`/messages/${id}/preview`, undefined, { every: false });
  const { sandboxes } = useInstallation();
  const inSandbox = useCan("admin") && providerMessageId && sandboxes.includes(provider ?? "");
  return (
    <Card
      title="Preview"
      description={
        preview.data?.readable
          ? "As the app gave it. Reading it is audited."
          : template && `Made from the template ${template}.`
      }
      actions={
        inSandbox && (
          <Button asChild size="small">
            <Link href={withParams("/sandbox", { mail: providerMessageId })} prefetch={false}>
              <FlaskConical /> Open in the sandbox inbox
            </Link>
          </Button>
        )
      }
    >
      {preview.error?.code === "content_removed" ? (
        <Notice>{preview.error.message}</Notice>
      ) : (
        <Loaded query={preview}>
          {(mail) => (
            <>
              <MailBody key={mail.html} mail={mail} path={`/messages/${id}`} />
              {!mail.readable && <WhyAnOutline {...message} />}
            </>
          )}
        </Loaded>
      )}
    </Card>
  );
}
