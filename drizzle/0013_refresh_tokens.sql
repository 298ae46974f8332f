CREATE TABLE "refresh_tokens" (
	"origin_hash" text PRIMARY KEY NOT NULL,
	"token" "bytea" NOT NULL
);
