FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /otp ./cmd/otp

# Alpine brings the CA certificates that providers need, and a cat to read the generated keys.
FROM alpine:3.22
RUN install -d -o 65532 -g 65532 -m 700 /data
COPY --from=build /otp /usr/local/bin/otp
USER 65532:65532
# Off loopback there is no default provider: mount a policy that names one, and set OTP_POLICY.
ENV OTP_LISTEN=0.0.0.0:8080 OTP_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["otp", "health"]
ENTRYPOINT ["otp"]
