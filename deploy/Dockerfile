# From the project's root: docker build -f deploy/Dockerfile -t sendledger .
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the package holds, with the lockfile's versions of its dependencies.
# Test tools that are optional peers of next and better-auth go only if optional packages do. Serving needs none of those.
RUN node scripts/build.js \
  && npm pack --ignore-scripts --pack-destination /tmp \
  && tar -xzf /tmp/sendledger-*.tgz -C /tmp \
  && npm prune --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund \
  && mv node_modules /tmp/package/

FROM node:22-bookworm-slim
COPY --from=build /tmp/package /app
RUN ln -s /app/bin/sendledger.js /usr/local/bin/sendledger \
  && install -d -o node -g node /srv/sendledger /srv/sendledger/data
# Mount sendledger.yaml and templates/ here.
WORKDIR /srv/sendledger
USER 1000:1000
ENV SENDLEDGER_HOST=0.0.0.0
EXPOSE 3000 2587
ENTRYPOINT ["sendledger"]
CMD ["serve"]
