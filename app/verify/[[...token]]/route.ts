import { hosted } from "@/app/_hosted/handler";
import { actOnLink, showLink } from "@/app/_hosted/verify";

export const GET = hosted(showLink);
export const POST = hosted(actOnLink);
