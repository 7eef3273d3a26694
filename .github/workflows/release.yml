name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      # On Linux it builds in a manylinux image, so the binary runs on older systems too.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.100"
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --out dist
      - name: Pack the binary and the bundle
        env:
          TARGET: ${{ matrix.target }}
          BINARY: quaymaster${{ matrix.ending }}
        run: |
          mkdir bundle out
          cp "target/$TARGET/release/$BINARY" LICENSE bundle
          "bundle/$BINARY" --version
          tar -czf "out/quaymaster-$TARGET.tar.gz" -C bundle .
          cp packaging/manifest.json bundle
          npx --yes @anthropic-ai/mcpb@2 pack bundle "out/quaymaster-$TARGET.mcpb"
          cp dist/*.whl out
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: out

  draft:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: out
          merge-multiple: true
      - name: Draft the release, for a person to try and publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sed "s/OWNER/$GITHUB_REPOSITORY_OWNER/" packaging/server.json >out/server.json
          (cd out && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md out/* SHA256SUMS
