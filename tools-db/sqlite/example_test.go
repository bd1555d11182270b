package sqlite_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-db/sqlite"
)

// A host gives the decoder to the file tools, in their Options.Decoders. Here it
// is called as read_file would call it, on an empty database.
func ExampleNewDecoder() {
	decoder, err := sqlite.NewDecoder(sqlite.DecoderOptions{MaxRows: 2})
	if err != nil {
		log.Fatal(err)
	}
	res, err := decoder.Decode(context.Background(), core.Document{
		Name: "empty.db", Content: bytes.NewReader(nil), Query: "SELECT value FROM json_each('[1, 2, 3]')",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text)
	// Output:
	// value
	// 1
	// 2
	// (2 rows; truncated, there are more: aggregate, filter, or use ORDER BY and LIMIT, and raise OFFSET by 2)
}
