// Times each way in which a Go service may hold its records. See ../../clients.py.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"caller/pb"
	"sluice"
)

type order struct {
	ID         int64   `json:"id"`
	CustomerID int64   `json:"customer_id"`
	Status     string  `json:"status"`
	Total      float64 `json:"total"`
	Paid       bool    `json:"paid"`
	Email      string  `json:"email"`
	UpdatedAt  string  `json:"updated_at"`
	Shipping   struct {
		City string `json:"city"`
		Zip  string `json:"zip"`
	} `json:"shipping"`
	Lines []struct {
		SKU         string `json:"sku"`
		ProductName string `json:"product_name"`
		Qty         int    `json:"qty"`
	} `json:"lines"`
	Note *string `json:"note"`
}

type total struct {
	Status string  `json:"status"`
	Spent  float64 `json:"spent"`
}

var (
	folder    = os.Args[1]
	records   = must(strconv.Atoi(os.Args[2]))
	runs      = must(strconv.Atoi(os.Args[3]))
	pipelines = map[string]sluice.Pipeline{"filter": sluice.Source(os.Args[4]), "total": sluice.Source(os.Args[5])}
	client    = must(sluice.NewClient())
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func isKept(status string, total float64) bool { return status == "active" && total > 100 }

func timed[T any](work func() []T) (seconds float64, results int) {
	// No run pays for collecting another's garbage.
	if records > 1000 {
		runtime.GC()
	}
	start := time.Now()
	results = len(work())
	return time.Since(start).Seconds(), results
}

func compare[T any](work, form string, input sluice.Input, loop func() []T) {
	call := func() []T {
		return must(sluice.Transform[T](context.Background(), client, pipelines[work], input)).Records
	}
	plain, called := make([]float64, runs), make([]float64, runs)
	for i := range runs {
		var want, got int
		plain[i], want = timed(loop)
		called[i], got = timed(call)
		if got != want {
			log.Fatalf("%s from %s gave %d results, not %d", work, form, got, want)
		}
	}
	slices.Sort(plain)
	slices.Sort(called)
	fmt.Printf("%s\t%s\t%g\t%g\n", work, form, plain[runs/2], called[runs/2])
}

func fromText(lines [][]byte) {
	input := sluice.FromJSON(bytes.Join(lines, nil))
	compare("total", "JSON text", input, func() (totals []total) {
		spent := map[string]float64{}
		for _, line := range lines {
			var o struct {
				Status string  `json:"status"`
				Total  float64 `json:"total"`
			}
			check(json.Unmarshal(line, &o))
			spent[o.Status] += o.Total
		}
		for status, amount := range spent {
			totals = append(totals, total{status, amount})
		}
		return totals
	})
	compare("filter", "JSON text", input, func() (kept []*order) {
		for _, line := range lines {
			o := new(order)
			check(json.Unmarshal(line, o))
			if isKept(o.Status, o.Total) {
				kept = append(kept, o)
			}
		}
		return kept
	})
}

func fromMessages() {
	rest := must(os.ReadFile(filepath.Join(folder, "orders.bin")))
	messages := make([][]byte, records)
	for i := range messages {
		end := 4 + binary.LittleEndian.Uint32(rest)
		messages[i], rest = rest[4:end], rest[end:]
	}
	input := sluice.FromSlice(messages).WithType(&pb.Order{})
	compare("total", "serialized messages", input, func() (totals []*pb.Total) {
		spent := map[string]float64{}
		var o pb.Order
		for _, message := range messages {
			check(proto.Unmarshal(message, &o))
			spent[o.GetStatus()] += o.GetTotal()
		}
		for status, amount := range spent {
			totals = append(totals, &pb.Total{Status: status, Spent: amount})
		}
		return totals
	})
	compare("filter", "serialized messages", input, func() (kept []*pb.Order) {
		for _, message := range messages {
			o := new(pb.Order)
			check(proto.Unmarshal(message, o))
			if isKept(o.GetStatus(), o.GetTotal()) {
				kept = append(kept, o)
			}
		}
		return kept
	})
}

func fromObjects(lines [][]byte) {
	orders := make([]*order, len(lines))
	for i, line := range lines {
		check(json.Unmarshal(line, &orders[i]))
	}
	compare("filter", "objects", sluice.FromSlice(orders), func() (kept []*order) {
		for _, o := range orders {
			if isKept(o.Status, o.Total) {
				kept = append(kept, o)
			}
		}
		return kept
	})
}

func main() {
	text := must(os.ReadFile(filepath.Join(folder, "orders.ndjson")))
	lines := slices.Collect(bytes.Lines(text))[:records]
	fromText(lines)
	fromMessages()
	fromObjects(lines)
}
