# A tag such as v0.1.0 builds the binaries and bundles, makes a release of them, and lists it in the MCP registry.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-linux-android, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    defaults: { run: { shell: bash } }
    env:
      TARGET: ${{ matrix.target }}
      # Otherwise the Windows binary needs the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95 && rustup target add "$TARGET"
      - if: endsWith(matrix.target, 'musl')
        run: sudo apt-get -qq update && sudo apt-get -qq install musl-tools && echo TARGET_CC=musl-gcc >>"$GITHUB_ENV"
      - if: endsWith(matrix.target, 'android')
        run: |
          tools=$ANDROID_NDK_LATEST_HOME/toolchains/llvm/prebuilt/linux-x86_64/bin
          {
            echo "TARGET_CC=$tools/aarch64-linux-android24-clang"
            echo "TARGET_AR=$tools/llvm-ar"
            echo "CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$tools/aarch64-linux-android24-clang"
          } >>"$GITHUB_ENV"
      # `ring` lets one binary do TLS on old processors too.
      - run: cargo build --locked --profile dist --features ring --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/dist/adbwire
            target/${{ matrix.target }}/dist/adbwire.exe

  publish:
    needs: build
    runs-on: macos-15
    permissions:
      contents: write
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: { path: binaries }
      - run: packaging/assemble.py "$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" binaries dist
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
      - run: brew install mcp-publisher && mcp-publisher login github-oidc && mcp-publisher publish
        working-directory: dist
