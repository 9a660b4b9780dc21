# From the repository's root: docker build -f infra/Dockerfile -t volstate:0.2.0 .
ARG NODE_VERSION=22

# The full image has the compiler that better-sqlite3 needs when no prebuilt binary fits.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json ./
# Without scripts, since `prepare` needs the sources, which would spoil this layer's cache.
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY tsconfig.json vite.config.js ./
COPY schemas schemas
COPY machines machines
COPY services services
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:${NODE_VERSION}-bookworm-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist/bundle /app/dist/bundle
COPY --from=build /app/dist/inspector /app/dist/inspector
# OpenShift runs it as an arbitrary user in group 0.
RUN install -d -o 1000 -g 0 -m 0775 /var/lib/volstate
# The default store, volstate.db, lands here.
WORKDIR /var/lib/volstate
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# Fails the build if the native module does not load in this image.
RUN ["node", "-e", "new (require('/app/node_modules/better-sqlite3'))(':memory:').close()"]
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/bundle/command/volstate.js"]
CMD ["--help"]
