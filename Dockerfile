FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/vowq ./cmd/vowq && mkdir /out/data

FROM scratch
COPY --from=build /out/vowq /vowq
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV VOWQ_DATA=/data VOWQ_HTTP=0.0.0.0:9324 VOWQ_NSQ_TCP=0.0.0.0:4150 VOWQ_NSQ_HTTP=0.0.0.0:4151
VOLUME /data
EXPOSE 9324 4150 4151
ENTRYPOINT ["/vowq"]
CMD ["serve"]
