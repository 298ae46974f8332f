import { hosted } from "@/app/_hosted/handler";
import { endSubscription, showSubscription } from "@/app/_hosted/unsubscribe";

export const GET = hosted(showSubscription);
export const POST = hosted(endSubscription);
