module example.com/toolports.git/cmd/toolports

go 1.26.0

require (
	example.com/toolports.git/adapters/mcp v0.0.0-20261225100830-4d8ed0c33852
	example.com/toolports.git/conformance v0.0.0-20261225100833-2b481923ca71
	example.com/toolports.git/core v0.0.0-20261225094331-df2ac3f61e4b
	example.com/toolports.git/tools-agent v0.0.0-20261225100834-ca00840b8f53
	example.com/toolports.git/tools-db v0.0.0-20261225100835-57a1644b3cf3
	example.com/toolports.git/tools-exec v0.0.0-20261225100836-bb8b0692e2ed
	example.com/toolports.git/tools-fs v0.0.0-20261225100838-860c2ef40605
	example.com/toolports.git/tools-git v0.0.0-20261225100838-38e8fcdec0ed
	example.com/toolports.git/tools-http v0.0.0-20261225100839-88050dad3cf5
	example.com/toolports.git/tools-search v0.0.0-20261225100839-3ae5739944d8
	github.com/alecthomas/kong v1.17.0
	github.com/modelcontextprotocol/go-sdk v1.8.0
	github.com/pelletier/go-toml/v2 v2.4.3
	golang.org/x/text v0.45.0
)

require (
	github.com/jackc/puddle/v2 v2.2.3 // indirect
	github.com/netresearch/go-cron v0.19.0 // indirect
)

require (
	codeberg.org/readeck/go-readability/v2 v2.1.3 // indirect
	filippo.io/edwards25519 v1.2.0 // indirect
	github.com/andybalholm/cascadia v1.3.3 // indirect
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/git-pkgs/gitignore v1.4.0 // indirect
	github.com/go-shiori/dom v0.0.0-20230515143342-73569d674e1c // indirect
	github.com/go-sql-driver/mysql v1.11.0 // indirect
	github.com/gogs/chardet v0.0.0-20211120154057-b7413eaefb8f // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	github.com/itlightning/dateparse v0.2.1 // indirect
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/jackc/pgx/v5 v5.13.0 // indirect
	github.com/jolestar/go-commons-pool/v2 v2.1.2 // indirect
	github.com/klippa-app/go-pdfium v1.21.5 // indirect
	github.com/ncruces/go-sqlite3 v0.38.0 // indirect
	github.com/ncruces/go-sqlite3-wasm/v6 v6.7.35401 // indirect
	github.com/ncruces/julianday v1.0.0 // indirect
	github.com/segmentio/asm v1.1.3 // indirect
	github.com/segmentio/encoding v0.5.4 // indirect
	github.com/tetratelabs/wazero v1.12.0 // indirect
	github.com/yosida95/uritemplate/v3 v3.0.2 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/oauth2 v0.35.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/time v0.15.0 // indirect
)
