# The image of what `make build` has put into dist/. Any base with Node 24 will do.
#
# By default it holds every bundle, and the container's first argument names the one to start.
# With BUNDLE=bridge or BUNDLE=functions/NAME it holds that component alone.
#
# One step runs the base's Node, to make the snapshot that functions start from. For another
# architecture, that takes an emulator. `--target=plain` leaves the step and the snapshot out.
ARG BASE_IMAGE=node:24-slim
ARG BUNDLE=""

FROM ${BASE_IMAGE} AS image-of-one
ARG BUNDLE
COPY dist/${BUNDLE:-launcher}.cjs /app/main.cjs
# The Jobs of an OVN audit run from the image of the function that creates them.
COPY NOTICE dist/ovn-job*.cjs /app/

LABEL org.opencontainers.image.licenses=Apache-2.0
# Distroless keeps Node in /nodejs/bin.
ENV NODE_ENV=production PATH=/nodejs/bin:/usr/local/bin:/usr/bin:/bin
# glibc would keep a heap for each of V8's threads, which costs a busy process 5 MB or more.
ENV MALLOC_ARENA_MAX=1
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/main.cjs"]

FROM image-of-one AS image
COPY dist/bridge.cjs dist/kubectl-neutron.cjs /app/
COPY dist/functions/ /app/functions/

FROM image${BUNDLE:+-of-one} AS plain

FROM plain AS prepared
ARG BUNDLE
COPY dist/prepare-image.cjs dist/snapshot-builder.cjs dist/all-functions.cjs /build/
USER 0
RUN ["node", "/build/prepare-image.cjs", "/app"]

FROM plain
# That is the entry point and, if there is one, the snapshot.
COPY --from=prepared /app/start* /app/
ENTRYPOINT ["/app/start"]
