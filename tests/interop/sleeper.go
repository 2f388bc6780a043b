// Sleeps, reads a file, and talks through a pipe, which Go's runtime watches with epoll.
package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

func main() {
	reader, writer, _ := os.Pipe()
	go func() {
		time.Sleep(20 * time.Millisecond)
		text, err := os.ReadFile(os.Args[1])
		if err != nil {
			panic(err)
		}
		writer.Write(text)
		writer.Close()
	}()
	text, err := io.ReadAll(reader)
	fmt.Printf("%q %v\n", text, err)
}
