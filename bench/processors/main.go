// The parts of `./dev bench mesh` that stand around Envoy: a service, a client, and the two
// external processors that Sluice is compared with.
//
//	processors service PORT FOLDER
//	processors echo|scrub SOCKET
//	processors load URL CONNECTIONS DURATION
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
)

func main() {
	args := os.Args[2:]
	switch os.Args[1] {
	case "service":
		log.Fatal(serveFiles(args[0], args[1]))
	case "echo":
		log.Fatal(serveProcessor(args[0], func(body []byte) ([]byte, error) { return body, nil }))
	case "scrub":
		log.Fatal(serveProcessor(args[0], scrub))
	case "load":
		load(args[0], must(strconv.Atoi(args[1])), must(time.ParseDuration(args[2])))
	default:
		log.Fatalf("unknown command %q", os.Args[1])
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// serveFiles answers any path with the file that the query names, from memory.
func serveFiles(port, folder string) error {
	bodies := map[string][]byte{}
	for _, path := range must(filepath.Glob(filepath.Join(folder, "*.json"))) {
		bodies[filepath.Base(path)] = must(os.ReadFile(path))
	}
	return http.ListenAndServe("127.0.0.1:"+port, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := bodies[r.URL.RawQuery]
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}))
}

// load prints the median time of a request in seconds, and the requests a second.
func load(url string, connections int, duration time.Duration) {
	client := http.Client{
		Transport: &http.Transport{MaxIdleConnsPerHost: connections, DisableCompression: true},
		Timeout:   time.Minute,
	}
	times := make([][]time.Duration, connections)
	start := time.Now()
	var group sync.WaitGroup
	for i := range times {
		group.Go(func() {
			for sent := start; sent.Sub(start) < duration; sent = time.Now() {
				response := must(client.Get(url))
				must(io.Copy(io.Discard, response.Body))
				if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
					log.Fatal(response.Status, err)
				}
				times[i] = append(times[i], time.Since(sent))
			}
		})
	}
	group.Wait()
	elapsed := time.Since(start)
	all := slices.Concat(times...)
	slices.Sort(all)
	fmt.Println(all[len(all)/2].Seconds(), float64(len(all))/elapsed.Seconds())
}
