"use client";

import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Card, Empty, Page } from "@/components/ui/page";

export default function Broken(): ReactNode {
  return (
    <Page title="This page failed">
      <Card flush>
        <Empty icon={CircleAlert} title="It could not be drawn">
          <p>Mail is not affected. After an upgrade, loading the page again is enough.</p>
          <Button className="mt-3 text-ink" onClick={() => location.reload()}>
            Load it again
          </Button>
        </Empty>
      </Card>
    </Page>
  );
}
