# From the repository's root: docker build -f deploy/Dockerfile -t synapsee .

FROM golang:1.26-bookworm AS source
ENV CGO_ENABLED=0 GOWORK=off GOFLAGS="-trimpath -tags=timetzdata"
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go run ./cmd/synapsee openapi > web/openapi.json

FROM node:22-bookworm-slim AS dashboard
WORKDIR /src/web
COPY web/package.json web/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY --from=source /src/web ./
RUN npm run generate && npm run build

FROM source AS build
ARG VERSION=unknown
COPY --from=dashboard /src/web/static/app web/static/app
RUN go build -ldflags "-s -w -X main.version=$VERSION" -o /image/bin/synapsee ./cmd/synapsee
RUN deploy/notices > /image/THIRD_PARTY_NOTICES
# The binary can load ClickHouse as a library, so it needs glibc's loader even without cgo.
RUN cp --parents --dereference -t /image /etc/ssl/certs/ca-certificates.crt $(ldd /image/bin/synapsee | grep -o '/[^ ]*') \
    /usr/share/doc/libc6/copyright /usr/share/doc/ca-certificates/copyright /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/MPL-2.0

FROM scratch
COPY --from=build /image /
ENV PATH=/bin
USER 65532:65532
ENTRYPOINT ["synapsee"]
CMD ["--help"]
