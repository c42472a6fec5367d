# docker build -t pinpoint .
# docker build -t pinpoint --target offline .    carries the models, for networks without internet

FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/bot ./cmd/bot

FROM build AS models
RUN /out/bot models /out/models

FROM alpine:3 AS base
RUN adduser -D -u 10001 -h /data pinpoint
COPY --from=build /out/bot /usr/local/bin/bot
USER 10001:10001
WORKDIR /data
# The one volume holds the store and the downloaded models. This address needs BOT_ADMIN_TOKEN.
ENV BOT_DATA=/data/store XDG_CACHE_HOME=/data/cache BOT_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["sh", "-c", "wget -q -Y off -O /dev/null http://127.0.0.1:${BOT_LISTEN##*:}/healthz"]
ENTRYPOINT ["bot"]
CMD ["serve"]

FROM base AS offline
COPY --from=models /out/models /models
ENV BOT_EMBED_MODEL=/models/embedder BOT_RERANK_MODEL=/models/reranker HF_HUB_OFFLINE=1

# The last stage is the default.
FROM base
