version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        policy-is-pure:
          files: ["**/acl/*.go", "**/acl/filter/*.go", "**/freshness/*.go", "!$test"]
          deny:
            - {pkg: os}
            - {pkg: net}
            - {pkg: github.com/ambit-rag/ambit/ingest}
            - {pkg: github.com/ambit-rag/ambit/retrieval}
            - {pkg: github.com/ambit-rag/ambit/internal/catalog}
            - {pkg: github.com/ambit-rag/ambit/internal/state}
        indexes-and-readers-know-no-tenant:
          files:
            - "**/retrieval/{analyze,embedded,index,qdrant}/*.go"
            - "**/ingest/{chunk,declare,extract,source}/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/ambit-rag/ambit/internal/auth}
            - {pkg: github.com/ambit-rag/ambit/internal/catalog}
            - {pkg: github.com/ambit-rag/ambit/internal/state}
        transports-reach-content-through-services:
          files: ["**/internal/{transport,mcp,dify,scim}/*.go", "!$test"]
          deny:
            - {pkg: github.com/ambit-rag/ambit/internal/catalog}
            - {pkg: github.com/ambit-rag/ambit/retrieval/}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
