import type { ChartCard } from "@/components/charts/chart-cards";
import { SUPPRESSIONS } from "@/components/words";
import { DeliveryRate } from "./delivery-rate";

export const CHARTS: ChartCard[] = [
  {
    name: "verifications",
    title: "Verifications",
    description: "How far each has come, by when it was created.",
    nothing: "No sign-ups in this window.",
    series: [
      { key: "confirmed", label: "Confirmed", color: "good" },
      { key: "delivered", label: "Delivered", color: "teal", includes: "confirmed" },
      { key: "accepted", label: "Accepted", color: "accent", includes: "delivered" },
      { key: "created", label: "Created", color: "plain", includes: "accepted" },
    ],
  },
  {
    name: "notices",
    title: "Notices",
    description: "Not sign-ups or sign-ins.",
    Aside: DeliveryRate,
    nothing: "No notices in this window.",
    series: [
      { key: "delivered", label: "Delivered", color: "teal" },
      { key: "accepted", label: "Accepted", color: "accent", includes: "delivered" },
      { key: "created", label: "Created", color: "plain", includes: "accepted" },
    ],
  },
  {
    name: "suppressions",
    title: "Suppressions added",
    description: "Addresses, by reason.",
    nothing: "Nobody was suppressed in this window.",
    series: [
      { key: "invalid_recipient", label: SUPPRESSIONS.invalid_recipient, color: "bad" },
      { key: "complaint", label: SUPPRESSIONS.complaint, color: "warn" },
      { key: "unsubscribe", label: SUPPRESSIONS.unsubscribe, color: "teal" },
      { key: "manual", label: SUPPRESSIONS.manual, color: "plain" },
    ],
  },
];
