# Build from the repository's root: docker build -f deploy/Dockerfile -t latentsweep:0.1.0 .

FROM docker.io/library/rust:1.95-bookworm AS build
COPY . /source
RUN /source/deploy/build-static /out

# `--build-context binary=FOLDER` puts a binary from build-static in place of this stage, and nothing is pulled.
FROM scratch AS binary
COPY --from=build /out/latentsweep /

# With no shell to run mkdir, folders are made by copying an empty stage.
FROM scratch AS empty
LABEL empty=true

FROM scratch
LABEL org.opencontainers.image.title=latentsweep org.opencontainers.image.licenses="MIT OR Apache-2.0"
COPY --from=empty --chown=65532:65532 / /data/
COPY --from=empty --chown=65532:65532 / /tmp/
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/latentsweep/
COPY --from=binary /latentsweep /usr/bin/
ENV PATH=/usr/bin
USER 65532:65532
WORKDIR /data
EXPOSE 7411
ENTRYPOINT ["latentsweep"]
CMD ["--help"]
