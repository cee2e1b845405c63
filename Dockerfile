# The image of one bundle of `make build`: BUNDLE is `bridge` or `functions/NAME`.
# Any base with Node 24 will do. Nothing runs during the build, so it needs no shell.
ARG BASE_IMAGE=node:24-slim
FROM ${BASE_IMAGE}

ARG BUNDLE
COPY dist/${BUNDLE}.cjs /app/main.cjs

# Distroless keeps Node in /nodejs/bin.
ENV NODE_ENV=production PATH=/nodejs/bin:/usr/local/bin:/usr/bin:/bin
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/main.cjs"]
