FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/vowq ./cmd/vowq && mkdir /out/data

FROM scratch
COPY --from=build /out/vowq /vowq
# The public authorities, for endpoints and auth servers that speak HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# `serve` listens on every interface here, so it needs VOWQ_ADMIN_KEY or --open.
ENV VOWQ_DATA=/data VOWQ_DEFAULT_HOST=0.0.0.0
VOLUME /data
EXPOSE 9324 4150 4151
ENTRYPOINT ["/vowq"]
CMD ["serve"]
