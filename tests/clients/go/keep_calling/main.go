// See ../../test_replicas.py.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"

	"sluice"
)

func main() {
	client, err := sluice.NewClient()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	count, records := sluice.Source("- aggregate: {totals: {n: count()}}"), sluice.FromJSON([]byte("{} {}"))
	var stopped atomic.Bool
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			for !stopped.Load() {
				if result, err := sluice.Transform[struct{ N int }](context.Background(), client, count, records); err != nil {
					fmt.Println(err)
				} else {
					fmt.Println(result.Records[0].N)
				}
			}
		})
	}
	io.Copy(io.Discard, os.Stdin)
	stopped.Store(true)
	callers.Wait()
}
