import { hosted } from "@/app/_hosted/handler";
import { changeSubscription, showSubscription } from "@/app/_hosted/unsubscribe";

export const GET = hosted(showSubscription);
export const POST = hosted(changeSubscription);
