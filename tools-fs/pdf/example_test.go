package pdf_test

import (
	"context"
	"fmt"
	"log"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/pdf"
)

func Example() {
	decoder, err := pdf.New(pdf.Options{})
	if err != nil {
		log.Fatal(err)
	}
	files, err := fstools.New(".", fstools.Options{Decoders: []core.Decoder{decoder}})
	if err != nil {
		log.Fatal(err)
	}
	defer decoder.Close()
	defer files.Close()

	res, err := files.Read(context.Background(), fstools.ReadArgs{Path: "report.pdf", Pages: "1-3"})
	fmt.Println(res.Text, err)
}
