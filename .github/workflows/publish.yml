name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version server.json)"
      - name: Claim the registry's name, which it looks for in the package's README
        run: |
          echo "<!-- mcp-name: io.github.$GITHUB_REPOSITORY_OWNER/podium-actors -->" >> README.md
      - run: pipx run build
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: pypi
    permissions:
      contents: read
      id-token: write # both registries trust the workflow itself, so there is no secret
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
      - name: Publish to the MCP registry
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sed -i "s/io.github.OWNER/io.github.$GITHUB_REPOSITORY_OWNER/" server.json
          gh release download --repo modelcontextprotocol/registry \
            --pattern mcp-publisher_linux_amd64.tar.gz --output - | tar xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
