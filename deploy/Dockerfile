# From the top of the repository: docker build -f deploy/Dockerfile -t chattree .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /data
COPY --from=build /installed/bin/chattree /usr/local/bin/
USER 10001:10001
# Below the volume's top, which is not private and may have a lost+found.
ENV CHATTREE_HOME=/data/home
VOLUME /data
EXPOSE 8765
# Some runtimes start with 1,024 descriptors. Each stream takes one, and each open home about nine.
ENTRYPOINT ["prlimit", "--nofile=32768:", "chattree"]
CMD ["serve", "--listen", "0.0.0.0:8765", "--log-format", "json", "--max-streams", "8000"]
