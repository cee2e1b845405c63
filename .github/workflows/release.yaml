# Publishes the release that a tag such as v0.2.0 names: the image, the chart and the plugin.
# This workflow has never run. It passes `actionlint`; run that after each edit.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests build each earlier release from its commit.
          fetch-depth: 0
          persist-credentials: false
      - name: Check that the tag names the version
        run: |
          version=$(jq --raw-output .version package.json)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has the version $version"
            exit 1
          fi
      - run: .ci/run

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # for the GitHub release
      packages: write # for the image and the chart
      id-token: write # for signing without a key
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Name the registry and the version
        run: |
          # A registry takes only lower-case names.
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          {
            echo "REGISTRY=$registry"
            echo "IMAGE=$registry/neutron-functions"
            echo "VERSION=${GITHUB_REF_NAME#v}"
          } >>"$GITHUB_ENV"
          echo "$PWD/.tools/bin" >>"$GITHUB_PATH"
      - name: Build the bundles, and pack the chart and the plugin
        run: make package

      - uses: sigstore/cosign-installer@v3
      # The Node of each architecture makes that image's snapshot.
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      # Helm and cosign use this login too.
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Build and push the image
        id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ env.IMAGE }}:${{ env.VERSION }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ env.VERSION }}
          sbom: true
          provenance: mode=max
      # The builder's SBOM covers the base. It cannot see into a bundle, so the npm packages get their own.
      - name: Sign the image, and attest its npm packages
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          cosign attest --yes --type spdxjson --predicate dist/release/npm.spdx.json "$IMAGE@$DIGEST"
          echo "$IMAGE:$VERSION@$DIGEST" >dist/release/image.txt

      - name: Push and sign the chart
        shell: bash
        run: |
          helm push "dist/release/neutron-functions-$VERSION.tgz" "oci://$REGISTRY/charts" 2>&1 | tee "$RUNNER_TEMP/push.log"
          digest=$(awk '$1 == "Digest:" { print $2 }' "$RUNNER_TEMP/push.log")
          cosign sign --yes "$REGISTRY/charts/neutron-functions@$digest"

      - name: Publish the files, with signed checksums
        working-directory: dist/release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * >../SHA256SUMS
          mv ../SHA256SUMS .
          cosign sign-blob --yes --bundle SHA256SUMS.cosign.bundle SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
