# Builds the npm tarballs on each platform, tries them, and publishes them when a version is tagged.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image that runs Z3's build, since the binary needs the glibc that it was built on.
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup update stable && rustup default stable
      - run: cargo xtask package
      - name: Try the tarballs outside the checkout
        run: |
          cp -R examples/payments-queue "$RUNNER_TEMP/trial"
          cd "$RUNNER_TEMP/trial"
          export EUTAXY_CACHE_DIR="$RUNNER_TEMP/cache"
          echo '{}' > package.json
          npm install "$GITHUB_WORKSPACE"/target/package/*.tgz
          npx eutaxy check fixed.sim.ts
          npx eutaxy report --prover smt --json | jq --exit-status 'all(.specs[]; .kind == "PROVEN")'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/package/*.tgz

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
      - name: Publish the binaries, then the package that names them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version="${GITHUB_REF_NAME#v}"
          registry="$(npm config get registry)"
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for platform in linux-x64 linux-arm64 darwin-x64 darwin-arm64; do
            npm publish "./$platform/eutaxy-$platform-$version.tgz" --access public
          done
          npm publish "./linux-x64/eutaxy-$version.tgz"
