package sluice

import (
	"cmp"
	"context"
	"hash/maphash"
	"log/slog"
	"sync"

	sluicev1 "sluice/v1"
)

// Past this many distinct warnings the oldest is forgotten, and may be logged again.
const rememberedWarnings = 1000

var loggedWarnings warningSet

// A warningSet holds the hashes of the latest distinct warnings.
type warningSet struct {
	mu     sync.Mutex
	seed   maphash.Seed
	hashes map[uint64]bool
	order  []uint64 // Oldest first.
}

// add reports whether the warning is new.
func (s *warningSet) add(step, summary string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hashes == nil {
		s.seed, s.hashes = maphash.MakeSeed(), map[uint64]bool{}
	}
	hash := maphash.Comparable(s.seed, [2]string{step, summary})
	if s.hashes[hash] {
		return false
	}
	if len(s.order) == rememberedWarnings {
		delete(s.hashes, s.order[0])
		s.order = s.order[1:]
	}
	s.hashes[hash] = true
	s.order = append(s.order, hash)
	return true
}

// logWarnings logs each summary once for the process. A warning's message may quote records.
func (c *Client) logWarnings(ctx context.Context, report *sluicev1.Report) {
	for _, warning := range report.GetWarnings() {
		if loggedWarnings.add(warning.GetStep(), warning.GetSummary()) {
			cmp.Or(c.logger, slog.Default()).WarnContext(ctx, "sluice: pipeline warning",
				"step", warning.GetStep(), "summary", warning.GetSummary())
		}
	}
}
